openapi: 3.1.0
info:
  title: zkrig pool
  version: "1"
  description: |
    Groth16 proofs over BN254, made by a pool of rigs. pool.md has examples.

    Replies may gain members, and errors may gain codes. A query parameter that a route does not list is refused.
    Every GET also answers HEAD. A pool without tokens needs no Authorization header.
servers:
  - url: http://127.0.0.1:8080

paths:
  /v1/circuits:
    get:
      summary: List circuits, in order of name
      security: [{client: []}]
      parameters:
        - {name: sha256, in: query, schema: {$ref: "#/components/schemas/Sha256"}, description: Only those with this key}
        - {name: generator, in: query, schema: {$ref: "#/components/schemas/Sha256"}, description: Only those with this generator}
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page, without verification keys
          content:
            application/json:
              schema:
                properties:
                  circuits: {type: array, items: {$ref: "#/components/schemas/Circuit"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/circuits/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/CircuitName"}}
    put:
      summary: Register a circuit
      description: |
        The body is the .zkey, or JSON that names one. Given a URL, the pool downloads the key once to check it and
        read its verifying key, keeps no copy, and sends workers to the URL. The same request with a new URL checks
        that too, and then replaces the old one under every name of that key. Uploading a key again restores a lost
        copy. Given only a hash, the pool uses the key of another circuit, or refuses with unknown_key. A name keeps
        its key until the circuit is deleted.
      security: [{client: []}]
      parameters:
        - {name: sha256, in: query, schema: {$ref: "#/components/schemas/Sha256"}, description: Required with a .zkey as the body}
        - {name: system, in: query, schema: {$ref: "#/components/schemas/System"}, description: Of a key that is uploaded or at a URL}
      requestBody:
        required: true
        content:
          application/octet-stream: {}
          application/json:
            schema:
              required: [sha256]
              additionalProperties: false
              properties:
                sha256: {$ref: "#/components/schemas/Sha256"}
                url: {type: string, maxLength: 4095, description: "http or https. It may be signed, and only workers are told it."}
      responses:
        "200": {$ref: "#/components/responses/Circuit", description: The name had this key already}
        "201": {$ref: "#/components/responses/Circuit", description: Registered}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: Fetch a circuit
      security: [{client: []}]
      responses:
        "200": {$ref: "#/components/responses/Circuit"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a circuit, and those of its files that no other has
      description: Refused with conflict while it has unfinished jobs.
      security: [{client: []}]
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}

  /v1/circuits/{name}/generator:
    parameters:
      - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/CircuitName"}}
    put:
      summary: Give a circuit its witness generator
      description: |
        The body is circom's .wasm or a graph of circom-witnesscalc's, of up to 1 GiB. Without a body, the pool uses
        the copy that some circuit has, or refuses with unknown_generator. Uploading a generator again restores a lost
        copy. Refused with conflict if the circuit has another generator, or has none and unfinished input jobs.
      security: [{client: []}]
      parameters:
        - {name: sha256, in: query, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "200": {$ref: "#/components/responses/Circuit", description: It had this generator already}
        "201": {$ref: "#/components/responses/Circuit", description: It has the generator now}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Take a circuit's generator away
      description: Refused with conflict while the circuit has unfinished input jobs.
      security: [{client: []}]
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs:
    post:
      summary: Submit a job
      description: The job is on disk before the reply is sent.
      security: [{client: []}]
      parameters:
        - {name: circuit, in: query, required: true, schema: {$ref: "#/components/schemas/CircuitName"}}
        - {name: priority, in: query, schema: {type: integer, minimum: -1000000, maximum: 1000000, default: 0}, description: Higher goes first}
        - {name: deadline, in: query, schema: {type: number, minimum: 0, maximum: 31536000, default: 0}, description: "Seconds from now after which it fails, or 0 for never"}
        - {name: public, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Decimal"}}, description: "The public signals that the proof must have, as in public.json"}
        - $ref: "#/components/parameters/wait"
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}, description: "While its job is kept, the same request gives that job, and restores a witness that it is missing. Another request, or another proving key, is refused with conflict"}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {description: A .wtns file. Any type but application/json means this.}
          application/json:
            schema: {type: object, description: "circom's input, for the circuit's generator or a rig's own witness program"}
      responses:
        "200": {$ref: "#/components/responses/Job", description: The job that has this Idempotency-Key}
        "201": {$ref: "#/components/responses/Job", description: A new job}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List jobs, newest first
      security: [{client: []}]
      parameters:
        - {name: circuit, in: query, schema: {$ref: "#/components/schemas/CircuitName"}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/State"}}
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page, without proofs
          content:
            application/json:
              schema:
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      summary: Fetch a job, or wait for it
      security: [{client: []}]
      parameters:
        - $ref: "#/components/parameters/wait"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/cancel:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      summary: Cancel a job
      description: It may be repeated. Refused with conflict if the job is done or has failed.
      security: [{client: []}]
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/workers:
    get:
      summary: List the workers that take proof jobs, on all servers
      security: [{client: []}]
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                properties:
                  workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts:
    get:
      summary: List what each name has earned, in order of name
      security: [{client: []}]
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                properties:
                  accounts: {type: array, items: {$ref: "#/components/schemas/Account"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/ledger.csv:
    get:
      summary: Export the ledger, oldest first
      description: |
        The columns are serial, time, worker, kind (job or share), reference (the job's id, or
        EPOCH:BLOCK_HASH:NONCE), circuit and amount (1 for a job, the target for a share). Text that starts with a
        space or one of = + - @ ' has an apostrophe put before it, so that no spreadsheet runs it.
      security: [{client: []}]
      parameters:
        - {name: after, in: query, schema: {type: integer, minimum: 0}, description: The last serial that you have}
      responses:
        "200": {description: Every entry from there on, content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/status:
    get:
      summary: The figures of the status page
      security: [{client: []}]
      responses:
        "200": {description: The figures, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/keys/{sha256}:
    parameters:
      - {name: sha256, in: path, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
      - $ref: "#/components/parameters/Range"
    get:
      summary: Download a proving key
      security: [{worker: []}]
      responses:
        "200": {$ref: "#/components/responses/File"}
        "206": {$ref: "#/components/responses/File", description: The range}
        "307": {description: "It was registered by URL. Follow Location, without the token."}
        default: {$ref: "#/components/responses/Error"}

  /v1/generators/{sha256}:
    parameters:
      - {name: sha256, in: path, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
      - $ref: "#/components/parameters/Range"
    get:
      summary: Download a witness generator
      security: [{worker: []}]
      responses:
        "200": {$ref: "#/components/responses/File"}
        "206": {$ref: "#/components/responses/File", description: The range}
        default: {$ref: "#/components/responses/Error"}

  /v1/leases/{lease}/witness:
    parameters:
      - {name: lease, in: path, required: true, schema: {type: string}, description: A secret of the pool and the holder}
      - $ref: "#/components/parameters/Range"
    get:
      summary: Download the witness or input of a lease that stands
      security: [{worker: []}]
      responses:
        "200": {$ref: "#/components/responses/File"}
        "206": {$ref: "#/components/responses/File", description: The range}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      summary: Metrics for Prometheus
      security: [{client: []}]
      responses:
        "200": {description: Text format 0.0.4, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      summary: Whether the server answers, and its database can be written
      security: []
      responses:
        "200": {description: They do, content: {application/json: {schema: {properties: {status: {const: ok}}}}}}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      summary: The status page, which asks for the client token itself
      security: []
      responses:
        "200": {description: The page, content: {text/html: {}}}

  /page.js:
    get:
      summary: The page's script
      security: []
      responses:
        "200": {description: The script, content: {text/javascript: {}}}

  /page.css:
    get:
      summary: The page's style
      security: []
      responses:
        "200": {description: The style, content: {text/css: {}}}

components:
  securitySchemes:
    client: {type: http, scheme: bearer, description: The client token}
    worker: {type: http, scheme: bearer, description: The worker token}

  parameters:
    after: {name: after, in: query, schema: {type: string}, description: The member next of the page before}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    wait: {name: wait, in: query, schema: {type: number, minimum: 0, maximum: 3600, default: 0}, description: "Reply when the job ends, or after so many seconds. It may come sooner, so look at the state."}
    Range: {name: Range, in: header, schema: {type: string}, description: One range of bytes}

  responses:
    Circuit: {description: The circuit, content: {application/json: {schema: {$ref: "#/components/schemas/Circuit"}}}}
    Job: {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
    File: {description: The file. One that proves to be damaged is cut short., content: {application/octet-stream: {}}}
    Error:
      description: |
        | Status | Code | When |
        | --- | --- | --- |
        | 400 | bad_request | a name, parameter, header or JSON body is wrong |
        | 400 | cut_off | the body ended early |
        | 401 | no_token | the token is missing |
        | 403 | wrong_token | it is not this route's |
        | 403 | cross_origin | the pool has no tokens, and the request is from a web page or for a foreign host name |
        | 404 | not_found | there is no such route, circuit, job or lease |
        | 404 | unknown_key | the pool has no good copy of a key with that hash |
        | 404 | unknown_generator | the same for a generator |
        | 405 | wrong_method | see the header Allow |
        | 408 | stalled | the body stopped coming |
        | 409 | conflict | the name or idempotency key is taken, the circuit has jobs or another generator, or the job has ended |
        | 413 | too_large | the body is over the limit |
        | 416 | bad_range | the range is outside the file |
        | 422 | wrong_hash | the key or generator does not have the stated SHA-256 |
        | 422 | bad_key | it is not a Groth16 .zkey over BN254, or has over 65,536 public signals |
        | 422 | key_unreachable | the pool cannot download it |
        | 422 | bad_generator | it is of no known format, is damaged, or makes witnesses of another length than the key's |
        | 422 | bad_witness | the witness or input is malformed, or is not for this circuit or these signals |
        | 503 | busy | too many requests are under way; try again |
        | 503 | unavailable | the database or a file failed; try again |
        | 507 | disk_full | the pool has no room for the body |
      content:
        application/json:
          schema:
            properties:
              error:
                properties:
                  code: {type: string}
                  message: {type: string, description: For people. Its wording may change.}

  schemas:
    Sha256: {type: string, pattern: "^[0-9a-fA-F]{64}$"}
    Decimal: {type: string, pattern: "^[0-9]+$"}
    CircuitName: {type: string, pattern: "^[A-Za-z0-9_-][A-Za-z0-9._-]{0,63}$"}
    System: {enum: [groth16], default: groth16, description: "The proof system, which sets the formats of keys, witnesses and proofs"}
    Time: {type: [string, "null"], format: date-time, description: "UTC, on the database's clock"}
    Seconds: {type: [number, "null"]}
    Next: {type: [string, "null"], description: "The parameter after for the next page, or null on the last"}
    State: {enum: [queued, running, done, failed, cancelled], description: The last three are final}

    Circuit:
      properties:
        name: {$ref: "#/components/schemas/CircuitName"}
        system: {$ref: "#/components/schemas/System"}
        sha256: {$ref: "#/components/schemas/Sha256"}
        key_bytes: {type: integer}
        key_origin: {type: [string, "null"], description: "The scheme and host of the key's URL, if it has one"}
        generator:
          type: [object, "null"]
          properties:
            format: {enum: [wasm, graph]}
            sha256: {$ref: "#/components/schemas/Sha256"}
            bytes: {type: integer}
        missing: {enum: [key, generator, null], description: "What the pool has lost its copy of: upload it again"}
        warning: {type: [string, "null"], description: Set if anyone can forge this key's proofs}
        wires: {type: integer}
        public_signals: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        verification_key: {type: object, description: As snarkjs exports it}

    Job:
      properties:
        id: {type: string}
        circuit: {$ref: "#/components/schemas/CircuitName"}
        key_sha256: {$ref: "#/components/schemas/Sha256", description: The proving key that it was submitted for}
        kind: {enum: [witness, input]}
        state: {$ref: "#/components/schemas/State"}
        priority: {type: integer}
        attempts: {type: integer, description: "The present or successful one, and those that count against the job"}
        worker: {type: [string, "null"], description: The one that is proving it or has proved it}
        failure: {enum: [bad_witness, attempts, deadline, null]}
        reason: {type: [string, "null"], description: "Why it failed, or else why its last attempt did"}
        waiting: {type: [string, "null"], description: "What holds a queued job up, other than its turn. Its wording may change."}
        missing: {enum: [key, generator, witness, null], description: What a client must send again before it can be proved}
        submitted_at: {$ref: "#/components/schemas/Time"}
        deadline_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/Time", description: Of the last attempt}
        finished_at: {$ref: "#/components/schemas/Time"}
        queue_seconds: {$ref: "#/components/schemas/Seconds", description: From submitted_at to started_at}
        run_seconds: {$ref: "#/components/schemas/Seconds", description: "From started_at to the stored proof"}
        download_seconds: {$ref: "#/components/schemas/Seconds", description: "Part of that, as the worker reports it"}
        witness_seconds: {$ref: "#/components/schemas/Seconds", description: The same for making the witness}
        prove_seconds: {$ref: "#/components/schemas/Seconds", description: The same for proving}
        check_seconds: {$ref: "#/components/schemas/Seconds", description: The pool's verification of the batch that it was in}
        proof: {type: object, description: "proof.json, once it is done"}
        public: {type: array, items: {$ref: "#/components/schemas/Decimal"}, description: "public.json, once it is done"}

    Worker:
      properties:
        name: {type: string, description: "As the worker gave it, with control characters escaped"}
        rig: {type: string, description: "Its machine, as the log names it. Workers on one machine share strikes and benches."}
        keys: {type: integer, description: How many it holds}
        jobs: {type: integer, description: How many are leased to it}
        joined_at: {$ref: "#/components/schemas/Time"}
        seen_at: {$ref: "#/components/schemas/Time"}
        benched_until: {$ref: "#/components/schemas/Time"}
        details:
          properties:
            address: {type: string}
            agent: {type: string}
            generators: {type: array, items: {type: string}, description: The formats that it can run}
            memory: {type: integer}
            devices: {type: array, items: {properties: {id: {type: string}, name: {type: string}, memory: {type: integer}}}}

    Account:
      properties:
        name: {type: string}
        jobs: {type: integer}
        shares: {type: integer}
        share_credit: {type: number, description: The sum of its shares' targets}
        bad_proofs: {type: integer}
        credited_at: {$ref: "#/components/schemas/Time"}

    Status:
      properties:
        version: {type: string}
        now: {$ref: "#/components/schemas/Time"}
        circuits: {type: array, items: {$ref: "#/components/schemas/CircuitFigures"}}
        history: {type: array, items: {$ref: "#/components/schemas/Sample"}, description: "Every 5 s, for up to 30 minutes since this server started"}

    CircuitFigures:
      properties:
        name: {$ref: "#/components/schemas/CircuitName"}
        queued: {type: integer}
        running: {type: integer}
        done: {type: integer, description: "Since it was registered, as are the rest"}
        failed: {type: integer}
        cancelled: {type: integer}
        oldest_queued_at: {$ref: "#/components/schemas/Time"}
        waiting: {type: [string, "null"], description: "Why no rig takes its queued jobs, or some of them"}
        mean_seconds: {$ref: "#/components/schemas/Seconds", description: From submission to proof}
        mean_queue_seconds: {$ref: "#/components/schemas/Seconds"}
        p50_within_seconds: {$ref: "#/components/schemas/Seconds", description: The upper bound of a histogram's bucket}
        p95_within_seconds: {$ref: "#/components/schemas/Seconds"}

    Sample:
      properties:
        at: {$ref: "#/components/schemas/Time"}
        proofs: {type: integer, description: "Made by the whole pool since this server started"}
        queued: {type: integer}
