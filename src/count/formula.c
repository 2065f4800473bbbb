#include "src/count/formula.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static double operand(const char *token, const double *terms, size_t term_count, double hertz)
{
    if (token[0] == '#')
        return hertz;
    char *end;
    if (token[0] == 'N') {
        const size_t index = strtoul(token + 1, &end, 10);
        return index < term_count && *end == '\0' ? terms[index] : NAN;
    }
    const double number = g_ascii_strtod(token, &end);
    return *end == '\0' ? number : NAN;
}

double formula_evaluate(const char *formula, const double *terms, size_t term_count, double hertz)
{
    g_auto(GStrv) tokens = g_strsplit(formula, "|", -1);
    g_autofree double *stack = g_new(double, g_strv_length(tokens) + 1);
    size_t depth = 0;
    for (char **token = tokens; *token != NULL; token++) {
        const char first = g_strstrip(*token)[0];
        if (first == '\0')
            continue;
        if (strchr("+-*/", first) == NULL) {
            stack[depth++] = operand(*token, terms, term_count, hertz);
            continue;
        }
        if (depth < 2)
            return NAN;
        const double right = stack[--depth], left = stack[depth - 1];
        stack[depth - 1] = first == '+'   ? left + right
                           : first == '-' ? left - right
                           : first == '*' ? left * right
                                          : left / right;
    }
    return depth == 1 && isfinite(stack[0]) ? stack[0] : NAN;
}
