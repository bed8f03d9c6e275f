# Tests and the builds that they start share one configuration, or every dependency would compile twice.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -trimpath

LINTER := bin/golangci-lint-v2.15.0
IN_TOOLS := cd tools && CGO_ENABLED=1
# Tests find these by themselves. Naming them makes a missing one a failure, and not a reason to skip.
WITH_ORACLE := LOOKUPGEN_SERVERS=$(CURDIR)/bin/servers LOOKUPGEN_DUCK=$(CURDIR)/bin/duck
RANDOM_JOBS := -count=1 -timeout 0 ./e2e -run TestRandomJobs
WITH_SPARK := PATH="$(CURDIR)/bin/spark/bin:$$PATH" PYTHONDONTWRITEBYTECODE=1
DUCK_SOURCES := tools/go.mod $(shell find tools/duck tools/internal -type f)

.PHONY: build dist test test-race test-spark test-random test-large fuzz soak lint fresh golden bench bench-spark bench-kafka bench-live bench-watermark servers

build: ## The tool, as bin/lookupgen.
	go build -o bin/ ./cmd/lookupgen

dist: ## Release archives and their checksums, in dist/. Try TARGETS=linux/amd64.
	tools/dist dist $(TARGETS)

# Go's test cache does not see servers, or what the tool compiles in e2e/install, hence -count.
test: bin/duck bin/lake/bin/minio servers ## Every Go test, with real servers, and DuckDB as the oracle.
	$(WITH_ORACLE) go test -count=1 -timeout 60m ./...

# The detector needs cgo. It would sleep for a second as each job exits.
test-race: bin/duck bin/lake/bin/minio servers ## The runtime's tests, and random jobs in every store, with the race detector and poisoned batches.
	CGO_ENABLED=1 go test -race -tags invariants -count=1 -timeout 30m ./runtime/...
	$(WITH_ORACLE) CGO_ENABLED=1 GORACE="halt_on_error=1 atexit_sleep_ms=0" go test -race -tags invariants $(RANDOM_JOBS) -random.seed 2 -random.count 30

test-random: bin/duck bin/lake/bin/minio servers ## 2,000 random jobs against DuckDB. Try SEED=7.
	$(WITH_ORACLE) go test $(RANDOM_JOBS) -random.seed $(or $(SEED),3) -random.count 2000

test-large: servers ## The limits that take minutes or gigabytes to reach, with the others.
	$(WITH_ORACLE) go test -count=1 -timeout 60m ./e2e -parallel 1 -run TestLimit -large

fuzz: ## Every fuzz target, for ten minutes each. Try FUZZ='30s CSV'.
	tools/fuzz $(FUZZ)

test-spark: build bin/spark/bin/ruff ## Jobs on a Spark cluster of two executors.
	$(WITH_SPARK) python -W ignore::ResourceWarning -m unittest discover e2e/spark

soak: servers ## Ten minutes of a job in a group, whose memory must stay flat.
	$(WITH_ORACLE) go test -count=1 -timeout 30m ./e2e -v -run Soak -soak 10m

lint: $(LINTER) bin/hiddenwrites bin/spark/bin/ruff ## go vet, golangci-lint and hiddenwrites, on the tools too; ruff and mypy.
	$(WITH_SPARK) ruff check
	$(WITH_SPARK) mypy
	go vet ./...
	go vet -tags invariants ./runtime/column ./runtime/internal/exec
	GOOS=windows go build ./cmd/lookupgen/... ./generated/orders
	$(LINTER) run
	bin/hiddenwrites ./...
	$(IN_TOOLS) go vet -tags duckdb_arrow ./...
	$(IN_TOOLS) ../$(LINTER) run --build-tags duckdb_arrow
	$(IN_TOOLS) GOFLAGS="$(GOFLAGS) -tags=duckdb_arrow" ../bin/hiddenwrites ./...

fresh: ## Fails if generated/ or go.mod is stale.
	go mod tidy -diff
	@for spec in specs/*/*.yaml; do (cd generated && go run ../cmd/lookupgen generate ../$$spec --check) || exit 1; done

golden: ## Rewrites golden/ and generated/.
	go test ./golden -update
	go generate ./...

bench: build bin/duck bin/polars/bin/python servers ## The figures of docs/performance.md. Try BENCH='-scale 0.1 json'.
	go build -o bin/ ./e2e/bench/measure
	go run ./e2e/bench $(BENCH)

bench-kafka: build servers ## A topic to a topic, beside a plain loop.
	go run ./e2e/kafkabench

bench-live: build servers ## Tables that change, and one that outgrows --memory. Try BENCH='-soak 1m topic'.
	go run ./e2e/livebench $(BENCH)

bench-spark: build bin/spark/bin/ruff ## A lookup in a micro-batch, beside Spark's own join.
	$(WITH_SPARK) python e2e/spark/bench.py

bench-watermark: ## The time of one watermark, with few and many rows waiting.
	go test -run '^$$' -bench Watermark ./runtime/temporal

servers:
	tools/install-servers
	go build -o bin/ ./e2e/kfake

bin/lake/bin/minio:
	tools/install-lake

bin/polars/bin/python:
	tools/install-polars

bin/spark/bin/ruff:
	tools/install-spark

bin/duck: $(DUCK_SOURCES)
	$(IN_TOOLS) go build -tags duckdb_arrow -o ../$@ ./$(@F)

bin/hiddenwrites: tools/go.mod $(shell find tools/hiddenwrites -type f)
	cd tools && go test ./hiddenwrites && go build -o ../$@ ./hiddenwrites

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(@:bin/golangci-lint-%=%)
	mv bin/golangci-lint $@
