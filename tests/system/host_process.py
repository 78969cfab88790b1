"""A Python that runs what a test sends it. Each reply is the value of the last line, or a failure's text."""

import pickle
import sys

names = {}
while sys.stdin.buffer.peek(1):
    code, values = pickle.load(sys.stdin.buffer)
    *statements, last = code.splitlines()
    names.update(values)
    try:
        exec("\n".join(statements), names)
        reply = True, eval(last, names)
    except Exception as failure:
        reply = False, f"{type(failure).__name__}: {failure}"
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.flush()
