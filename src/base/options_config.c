/* The config file's entries, as options. */
#include "base/options_reading.h"

#include "base/alloc.h"
#include "base/config.h"

enum { MOST_CONFIG_MIB = 1, MOST_PORT = 65535 };

#define PREFIX "YOKE_"

/* The long flag without its dashes, which is also the variable without its prefix. */
static const char *key_of(const struct yk_option_row *row)
{
    return row->flag[1] == '-' ? row->flag + 2 : row->variable + strlen(PREFIX);
}

/* Returns YK_OPTION_COUNT if there is none. */
static enum yk_option find_key(const char *key)
{
    enum yk_option option = 0;
    for (; option < YK_OPTION_COUNT; option++) {
        const struct yk_option_row *row = &yk_option_table[option];
        if (yk_text_is_name(key, key_of(row)) ||
            (row->variable && yk_text_is_name(key, row->variable)))
            break;
    }
    return option;
}

/* The link layer has the last word on addresses, but it cannot name a line. Cuts up `address`. */
static bool is_address(char *address, bool needs_host)
{
    if (yk_options_is_local(address))
        return address[strcspn(address, YK_TEXT_SPACES)] == '\0';
    char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    if (!yk_text_is_number(port) || strtoull(port, NULL, 10) > MOST_PORT)
        return false;
    if (!colon || colon == address)
        return !needs_host;
    *colon = '\0';
    if (address[0] != '[' || colon[-1] != ']')
        return yk_host_is_name(address);
    colon[-1] = '\0';
    return yk_host_is_ipv6(address + 1);
}

static yk_status check_address(const struct yk_text *text, const char *address, bool needs_host,
                               struct yk_error *error)
{
    char *copy = yk_duplicate_text(address);
    bool is_valid = is_address(copy, needs_host);
    free(copy);
    if (is_valid)
        return YK_OK;
    return YK_TEXT_FAIL(text, error,
                        "'%.80s' is not an address; write HOST:PORT or [IPV6]:PORT, with commas "
                        "between several",
                        address);
}

/* A value is checked even where a flag beats it, so that a mistake shows on the first use. */
static yk_status check_value(const struct yk_text *text, enum yk_option option,
                             const struct yk_config_entry *entry, struct yk_error *error)
{
    const struct yk_option_row *row = &yk_option_table[option];
    if (!*entry->value && row->form != YK_FORM_WORDS)
        return YK_TEXT_FAIL(text, error, "%s has no value; give %s", entry->key, row->expected);
    struct yk_draft trial = {0};
    struct yk_error fault;
    yk_status status = yk_options_take(
        option, &(struct yk_given){entry->value, entry->key, YK_SOURCE_CONFIG}, &trial, &fault);
    if (status != YK_OK)
        yk_text_blame(text, error, "%s", fault.text);
    for (size_t i = 0; status == YK_OK && i < trial.options.node_count; i++)
        status = check_address(text, trial.options.nodes[i], true, error);
    if (status == YK_OK && option == YK_OPTION_LISTEN)
        status = check_address(text, entry->value, false, error);
    yk_options_free(&trial.options);
    return status;
}

static yk_status keep_entry(struct yk_reading *reading, const struct yk_text *text,
                            enum yk_option option, const struct yk_config_entry *entry,
                            struct yk_error *error)
{
    const struct yk_option_row *row = &yk_option_table[option];
    struct yk_setting *setting = &reading->settings[option];
    setting->line = entry->line;
    if (!(row->scopes & reading->scope))
        return YK_OK;
    yk_status status = check_value(text, option, entry, error);
    if (status != YK_OK)
        return status;
    bool is_path =
        row->form == YK_FORM_PATH && (option != YK_OPTION_STATS || strcmp(entry->value, "-") != 0);
    setting->name = yk_format("%s at %s:%zu", entry->key, text->name, entry->line);
    setting->text = is_path ? yk_config_resolve(reading->draft.options.config, entry->value)
                            : yk_duplicate_text(entry->value);
    if (!setting->text)
        return YK_TEXT_FAIL(text, error, "~/ has no meaning without HOME; write the whole path");
    return YK_OK;
}

static yk_status read_entries(struct yk_reading *reading, struct yk_text *text,
                              const struct yk_config_entry *entries, size_t count,
                              struct yk_error *error)
{
    const struct yk_config_entry *firsts[YK_OPTION_COUNT] = {0};
    yk_status status = YK_OK;
    for (size_t i = 0; status == YK_OK && i < count; i++) {
        const struct yk_config_entry *entry = &entries[i];
        enum yk_option option = find_key(entry->key);
        text->line = entry->line;
        if (option == YK_OPTION_COUNT)
            return YK_TEXT_FAIL(text, error,
                                "unknown key '%.80s'; keys are the long flags of 'yoke run --help' "
                                "and 'yoke serve --help' without the dashes, and node-count",
                                entry->key);
        if (option == YK_OPTION_CONFIG || !yk_option_table[option].variable)
            return YK_TEXT_FAIL(text, error, "%s cannot be set in a config file; give the flag %s",
                                entry->key, yk_option_table[option].flag);
        const struct yk_config_entry *first = firsts[option];
        if (first && strcmp(first->value, entry->value) != 0)
            return YK_TEXT_FAIL(text, error, "%s is '%.80s', but '%.80s' on line %zu; give it once",
                                entry->key, entry->value, first->value, first->line);
        if (!first) {
            firsts[option] = entry;
            status = keep_entry(reading, text, option, entry, error);
        }
    }
    return status;
}

static yk_status read_file(struct yk_reading *reading, const char *path, struct yk_error *error)
{
    struct yk_text text;
    yk_status status = yk_text_read(path, "config file", MOST_CONFIG_MIB, &text, error);
    if (status != YK_OK)
        return status;
    struct yk_config_entry *entries = NULL;
    size_t count = 0;
    status = yk_config_parse(&text, &entries, &count, error);
    if (status == YK_OK)
        status = read_entries(reading, &text, entries, count, error);
    free(entries);
    yk_text_free(&text);
    return status;
}

yk_status yk_options_read_config(struct yk_reading *reading, struct yk_error *error)
{
    const char *named = reading->given[YK_OPTION_CONFIG].text;
    if (!(yk_option_table[YK_OPTION_CONFIG].scopes & reading->scope) ||
        (named && strcmp(named, YK_NO_CONFIG) == 0))
        return YK_OK;
    char *path = named ? yk_duplicate_text(named) : yk_config_find();
    reading->draft.options.config = path;
    return path ? read_file(reading, path, error) : YK_OK;
}

void yk_options_free_config(struct yk_reading *reading)
{
    for (enum yk_option option = 0; option < YK_OPTION_COUNT; option++) {
        free(reading->settings[option].text);
        free(reading->settings[option].name);
    }
}
