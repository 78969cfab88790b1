# File by file, since pip leaves its own folders among them.
EXTRA_DIST += \
	bindings/python/LICENSE \
	bindings/python/pyproject.toml \
	bindings/python/partread/__init__.py \
	bindings/python/partread/__main__.py \
	bindings/python/partread/_commands.py \
	bindings/python/partread/_errors.py \
	bindings/python/partread/_exit.py \
	bindings/python/partread/_frames.py \
	bindings/python/partread/_holder.py \
	bindings/python/partread/_library.py \
	bindings/python/partread/_options.py \
	bindings/python/partread/_run.py \
	bindings/python/partread/_stream.py \
	bindings/python/partread/spark/__init__.py \
	bindings/python/partread/spark/_cluster.py \
	bindings/python/partread/spark/_filters.py \
	bindings/python/partread/spark/_source.py \
	bindings/python/partread/spark/_types.py \
	bindings/python/partread/py.typed \
	bindings/wheel/backend.py
