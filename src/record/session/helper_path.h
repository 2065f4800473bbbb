/* Finds the files that are installed for the launcher's own use. */
#pragma once

/*
 * The path of the private library or program whose file is called `name`, in the build tree or
 * installed. If there is none, the path where it should be installed. Free it with g_free().
 */
char *helper_path(const char *name);
