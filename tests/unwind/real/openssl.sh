#!/usr/bin/env bash
# OpenSSL's ciphers, hashes and big numbers, which keep a frame's base in any register.
# shellcheck source=tests/unwind/real/lib.sh
. "$SOURCE_DIR/tests/unwind/real/lib.sh"
need openssl

# The second mask leaves the processor's AVX-512 unused.
for mask in '' ':~0x10000'; do
    [[ ! $mask ]] || export OPENSSL_ia32cap=$mask
    expect_whole "AES-GCM $mask" '.*(__libc_start|_dl_)' openssl speed -seconds 1 -bytes 16384 -evp aes-128-gcm
done
unset OPENSSL_ia32cap
head -c 100M /dev/zero >zeros
expect_whole "others" '' sh -c 'openssl sha1 zeros; openssl sha512 zeros; openssl sha3-256 zeros
    openssl chacha20 -k secret -pbkdf2 -in zeros -out /dev/null; openssl genrsa 2048'
