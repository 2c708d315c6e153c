FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/shopkeeper
COPY . .
# The development pins also fix the versions of the extras.
RUN /opt/shopkeeper/bin/pip install --no-cache-dir -c requirements-dev.txt \
    ".[anthropic,openai,otel,postgres,stripe]"

FROM python:3.11-slim
COPY --from=build /opt/shopkeeper /opt/shopkeeper
RUN useradd --uid 10001 --create-home shop && install -d -o shop /data
ENV PATH=/opt/shopkeeper/bin:$PATH PYTHONUNBUFFERED=1 PORT=10999
USER shop
# shop.toml, .env and the SQLite files live here.
WORKDIR /data
VOLUME /data
EXPOSE 10999
HEALTHCHECK --start-period=20s CMD ["python", "-c", "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/readyz' % os.environ['PORT'], timeout=10)"]
ENTRYPOINT ["shopkeeper"]
CMD ["serve", "--host", "0.0.0.0"]
