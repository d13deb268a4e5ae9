#include "net/address.h"

#include "base/alloc.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

/* Tested by range, because the host program's locale must not change what an address is. */
static bool is_visible(char letter)
{
    return letter > ' ' && letter < 0x7f;
}

static bool is_host_letter(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '-' || letter == '.' || letter == '_';
}

static bool all_are(bool (*test)(char), const char *text)
{
    while (*text && test(*text))
        text++;
    return !*text;
}

/* An IPv6 address, perhaps with %ZONE after it. */
static bool is_ipv6(const char *host)
{
    char digits[INET6_ADDRSTRLEN];
    size_t size = strcspn(host, "%");
    if (size >= sizeof digits)
        return false;
    if (host[size] && (!host[size + 1] || !all_are(is_host_letter, host + size + 1)))
        return false;
    memcpy(digits, host, size);
    digits[size] = '\0';
    struct in6_addr parsed;
    return inet_pton(AF_INET6, digits, &parsed) == 1;
}

static bool parse_port(const char *text, uint16_t *port)
{
    size_t size = strlen(text);
    if (size == 0 || size > 5 || strspn(text, "0123456789") != size)
        return false;
    unsigned value = 0;
    for (size_t i = 0; i < size; i++)
        value = value * 10 + (unsigned)(text[i] - '0');
    if (value > UINT16_MAX)
        return false;
    *port = (uint16_t)value;
    return true;
}

/* Each of these returns NULL, or what is wrong with the text. */
static const char *parse_local(const char *name, struct yk_address *address)
{
    size_t size = strlen(name);
    if (size == 0 || size > YK_ADDRESS_MAX_LOCAL_NAME)
        return "needs a name of 1 to 107 characters after the @";
    address->is_local = true;
    memcpy(address->host, name, size + 1);
    return NULL;
}

static const char *parse_remote(const char *text, struct yk_address *address)
{
    const char *colon = strrchr(text, ':');
    if (!colon || text[strlen(text) - 1] == ']')
        return "has no port; write HOST:PORT";
    if (!parse_port(colon + 1, &address->port))
        return "has a bad port; write HOST:PORT, with a number up to 65535";

    size_t size = (size_t)(colon - text);
    bool bracketed = size >= 2 && text[0] == '[' && text[size - 1] == ']';
    if (bracketed)
        size -= 2;
    if (size == 0)
        return "has no host; write HOST:PORT";
    if (size >= sizeof address->host)
        return "has too long a host name; the limit is 255 characters";
    memcpy(address->host, text + bracketed, size);

    if (bracketed ? !is_ipv6(address->host) : !all_are(is_host_letter, address->host))
        return "has a bad host; write HOST:PORT, or [IPV6]:PORT";
    return NULL;
}

yk_status yk_address_parse(const char *text, struct yk_address *address, struct yk_error *error)
{
    if (!all_are(is_visible, text))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "a node's address holds a space or a character that is not plain ASCII; "
                       "write HOST:PORT");
    struct yk_address parsed = {0};
    const char *at = strchr(text, '@');
    const char *fault = !at ? parse_remote(text, &parsed)
                        : at > text && strchr(at, ':')
                            ? "names a user, which a standing node has no use for; write HOST:PORT"
                            : parse_local(at + 1, &parsed);
    if (fault)
        return YK_FAIL(error, YK_ERR_INVALID, "the address '%.300s' %s", text, fault);
    *address = parsed;
    return YK_OK;
}

void yk_address_format(const struct yk_address *address, char text[YK_ADDRESS_TEXT_SIZE])
{
    if (address->is_local)
        snprintf(text, YK_ADDRESS_TEXT_SIZE, "@%s", address->host);
    else if (strchr(address->host, ':'))
        snprintf(text, YK_ADDRESS_TEXT_SIZE, "[%s]:%u", address->host, address->port);
    else
        snprintf(text, YK_ADDRESS_TEXT_SIZE, "%s:%u", address->host, address->port);
}

char *yk_address_title(const char *text)
{
    size_t size = strcspn(text, "@");
    return yk_duplicate(text, size ? size : strlen(text));
}
