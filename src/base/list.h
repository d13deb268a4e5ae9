/* A doubly linked list whose links lie inside the items. All zeros is an empty list. */
#ifndef YK_BASE_LIST_H
#define YK_BASE_LIST_H

#include "base/alloc.h"

struct yk_list_node {
    struct yk_list_node *next, *previous;
};

struct yk_list {
    struct yk_list_node *first, *last;
};

/* The body must not remove `node`. */
#define YK_LIST_EACH(node, list)                                                                   \
    for (struct yk_list_node * (node) = (list)->first; (node); (node) = (node)->next)

static inline void yk_list_append(struct yk_list *list, struct yk_list_node *node)
{
    node->next = NULL;
    node->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = node;
    list->last = node;
}

static inline void yk_list_remove(struct yk_list *list, struct yk_list_node *node)
{
    *(list->first == node ? &list->first : &node->previous->next) = node->next;
    *(node->next ? &node->next->previous : &list->last) = node->previous;
}

/* Takes the first node off the list, or returns NULL. */
static inline struct yk_list_node *yk_list_pop(struct yk_list *list)
{
    struct yk_list_node *node = list->first;
    if (node)
        yk_list_remove(list, node);
    return node;
}

#endif
