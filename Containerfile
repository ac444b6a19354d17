# Serves the model that is mounted at /model. This file has not been built or run.
FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /app/
COPY src /app/src
RUN pip install --no-cache-dir --constraint /app/constraints.txt /app

RUN useradd --create-home starhop
USER starhop
ENV NUMBA_CACHE_DIR=/home/starhop/numba
# Compiles the inner loops now, so that a new container starts quickly.
RUN starhop demo

EXPOSE 8000
ENTRYPOINT ["starhop", "serve", "/model", "--host", "0.0.0.0"]
