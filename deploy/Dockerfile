# From the top of the checkout: docker build -f deploy/Dockerfile -t trainreport:latest .
FROM python:3.12-slim
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE Snakefile config.yaml ./
COPY analysis analysis
COPY profiles profiles
COPY templates templates
RUN pip install --no-cache-dir -c constraints.txt ".[s3,gcs,notify]" \
    && useradd --uid 1000 --gid 100 --create-home trainreport
# The user and group that Kubeflow notebooks write as.
USER 1000:100
WORKDIR /home/trainreport
ENTRYPOINT ["trainreport"]
CMD ["--help"]
