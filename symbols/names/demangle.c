#include "symbols/names/demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/names/libiberty.h"

enum {
    /*
     * The demangler's own limit of 1,024 is too low for expression templates. Some limit is needed,
     * since its use of the stack grows with the length.
     */
    MAX_MANGLED_LENGTH = 16 * 1024,
    /* Back-references let a short symbol stand for a name of any length. */
    MAX_NAME_LENGTH = 64 * 1024,
};

struct demangler_output {
    GString *text;
    jmp_buf too_long;
};

static void append_output(const char *piece, size_t size, void *opaque)
{
    struct demangler_output *output = opaque;
    g_string_append_len(output->text, piece, (gssize)size);
    if (output->text->len > MAX_NAME_LENGTH)
        longjmp(output->too_long, 1);
}

static bool run_demangler(demangler *demangle, const char *symbol, int options, GString *text)
{
    struct demangler_output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long)) {
        g_string_append(output.text, "...");
        return true;
    }
    return demangle(symbol, options, append_output, &output);
}

static bool is_identifier_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

/* The length of "operator<<" or its like at `at`, whose brackets open nothing; else 0. */
static size_t operator_length(const char *name, const char *at)
{
    static const char *const signs[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                        ">>", "<=", ">=",  "->",  "<",   ">"};
    const size_t word = strlen("operator");
    if (*at != 'o' || strncmp(at, "operator", word) != 0 ||
        (at > name && is_identifier_char(at[-1])))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(at + word, signs[i]))
            return word + strlen(signs[i]);
    return 0;
}

/* Returns the end of the group that opens at `at`. Inside parentheses, < and > may be operators. */
static const char *skip_group(const char *name, const char *at)
{
    size_t angles = 0, parentheses = 0;
    do {
        const size_t operator_size = operator_length(name, at);
        if (*at == '(')
            parentheses++;
        else if (*at == ')' && parentheses)
            parentheses--;
        else if (*at == '<' && !parentheses)
            angles++;
        else if (*at == '>' && !parentheses && angles && at[-1] != '-')
            angles--;
        at += operator_size ? operator_size : 1;
    } while (*at && (angles || parentheses));
    return at;
}

/* Drops template arguments, ABI tags, and the parameters of lambdas and enclosing functions. */
static void shorten_cxx(const char *name, GString *text)
{
    static const char anonymous[] = "(anonymous namespace)";
    for (const char *at = name; *at;) {
        size_t kept = operator_length(name, at);
        if (*at == '(' && g_str_has_prefix(at, anonymous))
            kept = strlen(anonymous);
        if (kept) {
            g_string_append_len(text, at, (gssize)kept);
            at += kept;
        } else if (*at == ' ' && at[1] == '<') {
            at++;
        } else if (*at == '<' && at > name) {
            at = skip_group(name, at);
        } else if (*at == '(') {
            at = skip_group(name, at);
            if (g_str_has_prefix(at, " const::"))
                at += strlen(" const");
        } else if (*at == '[' && g_str_has_prefix(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']') + 1;
        } else {
            g_string_append_c(text, *at++);
        }
    }
    g_string_truncate(text, strlen(g_strchomp(text->str)));
}

/* Drops generic arguments, but keeps the brackets of `<Type as Trait>` and `<impl Type>`. */
static void shorten_rust(const char *name, GString *text)
{
    for (const char *at = name; *at;) {
        if (g_str_has_prefix(at, "::<") && !g_str_has_prefix(at, "::<impl "))
            at = skip_group(name, at + 2);
        else if (*at == '<' && at > name && is_identifier_char(at[-1]))
            at = skip_group(name, at);
        else
            g_string_append_c(text, *at++);
    }
    /* The newer mangling writes every method as `<path::Type>::method`. */
    if (text->str[0] != '<')
        return;
    const char *end = text->str + 1;
    while (is_identifier_char(*end) || *end == ':')
        end++;
    if (g_str_has_prefix(end, ">::"))
        g_string_erase(g_string_erase(text, end - text->str, 1), 0, 1);
}

/* Drops template arguments, parameters with their qualifiers, and the echo in `Box!(int).Box`. */
static void shorten_d(const char *name, GString *text)
{
    const char *part = name;
    for (const char *at = name; *at;) {
        if (g_str_has_prefix(at, "!(")) {
            const size_t length = (size_t)(at - part);
            at = skip_group(name, at + 1);
            if (*at == '.' && strncmp(at + 1, part, length) == 0 &&
                !is_identifier_char(at[1 + length]))
                at += 1 + length;
        } else if (*at == '(') {
            at = strchrnul(skip_group(name, at), '.');
        } else {
            part = *at == '.' ? at + 1 : part;
            g_string_append_c(text, *at++);
        }
    }
}

/* Removes each ".cold", ".part.0" and so on. An OpenMP body, "._omp_fn.0", stays apart. */
static void remove_clone_suffixes(char *symbol)
{
    static const char *const suffixes[] = {".cold",       ".part",  ".isra",        ".constprop",
                                           ".lto_priv",   ".llvm",  ".specialized", ".__uniq",
                                           ".localalias", ".__part"};
    for (char *dot = strchr(symbol, '.'); dot;) {
        const char *end = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && !end; i++)
            if (g_str_has_prefix(dot, suffixes[i]))
                end = dot + strlen(suffixes[i]);
        if (end && *end == '.' && g_ascii_isdigit(end[1]))
            end += 1 + strspn(end + 1, "0123456789");
        /* Rust writes "::" as "..". */
        if (end && dot > symbol && dot[-1] != '.' && (!*end || *end == '.')) {
            memmove(dot, end, strlen(end) + 1);
            dot = strchr(dot, '.');
        } else {
            dot = strchr(dot + 1, '.');
        }
    }
}

static bool demangle_rust(const char *symbol, GString *name, GString *full_name)
{
    if (RUST_DEMANGLER == NULL || !run_demangler(RUST_DEMANGLER, symbol, 0, full_name))
        return false;
    shorten_rust(full_name->str, name);
    return true;
}

static bool demangle_d(const char *symbol, GString *name, GString *full_name)
{
    char *whole = dlang_demangle(symbol, 0);
    if (!whole)
        return false;
    g_string_assign(full_name, whole);
    free(whole);
    if (full_name->len > MAX_NAME_LENGTH)
        g_string_append(g_string_truncate(full_name, MAX_NAME_LENGTH), "...");
    shorten_d(full_name->str, name);
    return true;
}

static bool demangle_cxx(const char *symbol, GString *name, GString *full_name)
{
    const char *suffix = strchrnul(symbol, '.');
    g_autofree char *bare = g_strndup(symbol, (gsize)(suffix - symbol));
    const int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (!run_demangler(cplus_demangle_v3_callback, bare, options, full_name))
        return false;
    shorten_cxx(full_name->str, name);
    if (!run_demangler(cplus_demangle_v3_callback, bare, options | DMGL_PARAMS, full_name))
        g_string_assign(full_name, bare);
    g_string_append(name, suffix);
    g_string_append(full_name, suffix);
    return true;
}

/* Module procedures: gfortran's __m_MOD_p, Intel's m_mp_p_ and flang's _QMmPp become m::p. */
static bool demangle_fortran(const char *symbol, GString *name)
{
    static const struct {
        const char *prefix, *separator, *suffix;
    } schemes[] = {{"__", "_MOD_", ""}, {"", "_mp_", "_"}, {"_QM", "P", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        if (!g_str_has_prefix(symbol, schemes[i].prefix) ||
            !g_str_has_suffix(symbol, schemes[i].suffix))
            continue;
        const char *module = symbol + strlen(schemes[i].prefix);
        const char *separator = strstr(module, schemes[i].separator);
        if (!separator || !g_ascii_islower(*module))
            continue;
        const char *procedure = separator + strlen(schemes[i].separator);
        if (strlen(procedure) <= strlen(schemes[i].suffix))
            continue;
        g_string_printf(name, "%.*s::%s", (int)(separator - module), module, procedure);
        g_string_truncate(name, name->len - strlen(schemes[i].suffix));
        return true;
    }
    return false;
}

static void store(const char *name, const char *full_name, GStringChunk *strings,
                  struct symbol_frame *frame)
{
    frame->full_name = g_string_chunk_insert(strings, full_name);
    const bool differs = *name && strcmp(name, full_name) != 0;
    frame->name = differs ? g_string_chunk_insert(strings, name) : frame->full_name;
}

void demangle_symbol(const char *symbol, GStringChunk *strings, struct symbol_frame *frame)
{
    /* glibc's internal aliases, and symbol versions. */
    if (g_str_has_prefix(symbol, "__GI_") && symbol[strlen("__GI_")])
        symbol += strlen("__GI_");
    const size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    g_autofree char *plain = g_strndup(symbol, MIN(length, MAX_NAME_LENGTH));
    remove_clone_suffixes(plain);

    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) full_name = g_string_new(NULL);
    if (demangle_is_mangled(plain) && length <= MAX_MANGLED_LENGTH &&
        (demangle_d(plain, name, full_name) || demangle_rust(plain, name, full_name) ||
         demangle_cxx(plain, name, full_name)))
        store(name->str, full_name->str, strings, frame);
    else if (demangle_fortran(plain, name))
        store(name->str, name->str, strings, frame);
    else
        store(plain, plain, strings, frame);
}

void demangle_readable(const char *name, GStringChunk *strings, struct symbol_frame *frame)
{
    g_autoptr(GString) short_name = g_string_new(NULL);
    shorten_cxx(name, short_name);
    store(short_name->str, name, strings, frame);
}
