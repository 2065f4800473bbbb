/* Gives each program and library one number for the whole run. Signal-safe and lock-free. */
#pragma once

#include "sampler/handler/modules/loader.h"
#include "sampler/handler/protocol.h"

/* Whether the object has Go's runtime in it. */
bool registry_is_go(const struct loaded_object *object);

/* Differs between any two objects that may be loaded at one address. Makes no system call. */
uint64_t registry_fingerprint(const struct loaded_object *object);

/* Where its first segment lies. */
uint64_t registry_start(const struct loaded_object *object);

/* Returns where the object lies, with its number: UNWIND_NO_MODULE if the registry is full. */
struct unwind_mapping registry_enter(const struct loaded_object *object);
