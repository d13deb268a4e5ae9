/* Usage: png_colours FILE [X Y]...
 * Prints the image's size, and then its colour at each point. */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (count < 2 || !png_image_begin_read_from_file(&image, words[1]))
        return EXIT_FAILURE;
    image.format = PNG_FORMAT_RGB;
    png_bytep pixels = malloc(PNG_IMAGE_SIZE(image));
    int is_good = pixels && png_image_finish_read(&image, NULL, pixels, 0, NULL);
    printf("%ux%u", image.width, image.height);
    for (int i = 2; is_good && i + 1 < count; i += 2) {
        size_t x = strtoul(words[i], NULL, 10), y = strtoul(words[i + 1], NULL, 10);
        is_good = x < image.width && y < image.height;
        if (is_good) {
            png_bytep colour = pixels + 3 * (y * image.width + x);
            printf(" %d,%d,%d", colour[0], colour[1], colour[2]);
        }
    }
    putchar('\n');
    free(pixels);
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}
