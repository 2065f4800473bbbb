"""Splits, encodes, sorts and compresses some text. docs/flame.svg is its profile:

    prof-sample python3 words.py
    prof-sample flame -o flame.svg --min-percent 0.5 --ignore import
"""
import argparse
import inspect
import json
import re
import zlib

text = inspect.getsource(argparse)
for _ in range(150):
    rows = [{"word": word, "at": i} for i, word in enumerate(re.findall(r"\w+", text))]
    rows = json.loads(json.dumps(rows))
    rows.sort(key=lambda row: row["word"])
    zlib.compress(text.encode())
