# Serves the model that is mounted at /model, and writes no file. This file has not been built or run.
FROM python:3.11-slim

COPY requirements-serve.txt constraints.txt /app/
RUN pip install --no-cache-dir --constraint /app/constraints.txt --requirement /app/requirements-serve.txt

COPY pyproject.toml README.md LICENSE /app/
COPY src /app/src
RUN pip install --no-cache-dir --constraint /app/constraints.txt --no-deps /app

# Asking a small model compiles the inner loops now, so that a new container starts quickly.
ENV NUMBA_CACHE_DIR=/var/cache/starhop
COPY tests/store/format-4/model /app/sample-model
RUN python -c "import pathlib, starhop.serving.watcher as live; live.warm_model(pathlib.Path('/app/sample-model'), None)"

RUN useradd --no-create-home --uid 1000 starhop
USER 1000

EXPOSE 8000
ENTRYPOINT ["starhop", "serve", "/model", "--host", "0.0.0.0"]
