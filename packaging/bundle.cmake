# cmake -DPROGRAM=FILE -DPLUGIN=FILE -DFROM=DIRECTORY -DTO=DIRECTORY -P bundle.cmake
# Copies the libraries that the two need from FROM, which leaves out the C library's own.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${PROGRAM}" MODULES "${PLUGIN}"
    DIRECTORIES "${FROM}"
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|util|resolv)\\.so"
    RESOLVED_DEPENDENCIES_VAR libraries)
foreach(library IN LISTS libraries)
    get_filename_component(name "${library}" NAME)
    get_filename_component(file "${FROM}/${name}" REALPATH)
    configure_file("${file}" "${TO}/${name}" COPYONLY)
endforeach()
