#ifndef LANGUAGE_H
#define LANGUAGE_H

struct point {
    char tag;
    _Alignas(16) double x;
    float weights[3];
    const char *label;
};

double norm(const struct point *point);

#endif
