/* perf's modifiers at the end of an event's name, as in cycles:upp or cpu/event=0x3c/k. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define MODIFIERS_REMEDY "Use :u for user mode, :k for the kernel, and :p to :ppp for less skid."

struct modifiers {
    const char *text; /* The end of the name that holds them; "" if there are none. */
    uint8_t modes;    /* As in struct event_encoding. */
    uint8_t precise;
};

/*
 * Fills in *modifiers, and returns the name without them, to g_free(). Anything else that follows a
 * colon stays in the name, since libpfm4's unit masks do that too.
 */
char *modifiers_split(const char *name, struct modifiers *modifiers, GError **error);
