"""Keeps CPython busy in its own code and in several extension modules."""

import decimal
import hashlib
import json
import re
import sys


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


for i in range(int(sys.argv[1])):
    record = json.loads(json.dumps({"numbers": list(range(i % 50)), "text": "word " * 20}))
    words = sorted(re.findall(r"\w+", str(record)), key=len)
    decimal.Decimal(i + 1).sqrt()
    hashlib.sha256(" ".join(words).encode()).digest()
    fibonacci(10)
