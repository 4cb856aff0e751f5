openapi: 3.1.0
info:
  title: zkrig pool
  version: "1"
  description: |
    Groth16 and halo2 proofs, made by a pool of rigs. api.md has examples.

    Replies may gain members, and errors may gain codes. A query parameter that a route does not list is refused,
    as is a NUL in any text. Every GET also answers HEAD. A pool without tokens needs no Authorization header.

    Each client has its own names for circuits and idempotency keys. What belongs to another client or owner gets
    the same reply as what does not exist.
servers:
  - url: http://127.0.0.1:8080

paths:
  /v1/circuits:
    get:
      summary: List circuits, in order of name
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: sha256, in: query, schema: {$ref: "#/components/schemas/Sha256"}, description: Only those with this key}
        - {name: generator, in: query, schema: {$ref: "#/components/schemas/Sha256"}, description: Only those with this generator}
        - $ref: "#/components/parameters/client"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page, without verification keys
          content:
            application/json:
              schema:
                type: object
                required: [circuits, next]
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
        The body is the proving key, or JSON that names one. Given a URL, the pool downloads the key once to check it and
        read its verifying key, keeps no copy, and sends workers to the URL. The same request with a new URL checks
        that too, and then replaces the old one under every name of that key. Uploading a key again restores a lost
        copy. Given only a hash, the pool uses the key of another of the client's circuits, or refuses with unknown_key.
        A URL needs an admin, or a client with may_fetch.

        A name keeps its key, unless replace is true. Each job then keeps the key that it was sent for. A key that is
        given only by its hash brings the generator of the circuit that has it. Otherwise the old generator stays if
        wires and public_signals are the same. If they are not, or the key has several, the refusal is conflict.
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: sha256, in: query, schema: {$ref: "#/components/schemas/Sha256"}, description: Required with a key as the body}
        - {name: system, in: query, schema: {$ref: "#/components/schemas/System"}, description: "Of a key that is uploaded or at a URL. By default its first bytes tell."}
        - {name: replace, in: query, schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/client"
      requestBody:
        required: true
        content:
          application/octet-stream: {}
          application/json:
            schema:
              type: object
              required: [sha256]
              additionalProperties: false
              properties:
                sha256: {$ref: "#/components/schemas/Sha256"}
                url: {type: string, pattern: "^[Hh][Tt][Tt][Pp][Ss]?://[!-~]*$", maxLength: 4095, description: "It may be signed, and only workers are told it"}
      responses:
        "200": {$ref: "#/components/responses/Circuit", description: "The name had this key already, or its key was replaced"}
        "201": {$ref: "#/components/responses/Circuit", description: Registered}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: Fetch a circuit
      security: [{client: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/client"
      responses:
        "200": {$ref: "#/components/responses/Circuit"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a circuit, and those of its files that no other has
      description: Refused with conflict while it has unfinished jobs.
      security: [{client: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/client"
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
        the copy that another of the client's circuits has, or refuses with unknown_generator. Uploading a generator
        again restores a lost copy. Refused with conflict if the circuit has another generator, or has none and
        unfinished input jobs.
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: sha256, in: query, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
        - $ref: "#/components/parameters/client"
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
      security: [{client: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/client"
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs:
    post:
      summary: Submit a job
      description: The job is on disk before the reply is sent.
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: circuit, in: query, required: true, schema: {$ref: "#/components/schemas/CircuitName"}}
        - $ref: "#/components/parameters/client"
        - $ref: "#/components/parameters/priority"
        - $ref: "#/components/parameters/deadline"
        - {name: public, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Decimal"}}, description: "The public signals that the proof must have, as in public.json. Only for groth16."}
        - $ref: "#/components/parameters/wait"
        - {name: Idempotency-Key, in: header, schema: {$ref: "#/components/schemas/IdempotencyKey"}, description: "While its job is kept, the same request gives that job, and restores a witness that it is missing. That holds after the key is replaced too. Another request, or one for a circuit that was deleted and now has another key, is refused with conflict"}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {description: "A .wtns file, or a witness for gnark or halo2. Any type but application/json means this."}
          application/json:
            schema: {type: object, description: "circom's input, for the circuit's generator or a rig's own witness program"}
      responses:
        "200": {$ref: "#/components/responses/Job", description: The job that has this Idempotency-Key}
        "201": {$ref: "#/components/responses/Job", description: A new job}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List jobs, newest first
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: circuit, in: query, schema: {$ref: "#/components/schemas/CircuitName"}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/State"}}
        - $ref: "#/components/parameters/client"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page, without proofs
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      summary: Fetch a job, or wait for it
      security: [{client: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/wait"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a job
      description: An unfinished one is cancelled. The ledger keeps its entry.
      security: [{client: []}, {admin: []}]
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/cancel:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      summary: Cancel a job
      description: It may be repeated. Refused with conflict if the job is done or has failed.
      security: [{client: []}, {admin: []}]
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/batches:
    post:
      summary: Submit many jobs
      description: Each is taken or refused by itself, and is on disk before the reply is sent.
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: circuit, in: query, required: true, schema: {$ref: "#/components/schemas/CircuitName"}}
        - $ref: "#/components/parameters/client"
        - $ref: "#/components/parameters/priority"
        - $ref: "#/components/parameters/deadline"
        - {name: Idempotency-Key, in: header, schema: {$ref: "#/components/schemas/IdempotencyKey"}, description: "A part's key is this, a slash and the part's name, and may have 255 characters"}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              description: |
                Parts with distinct names, of up to 64 printable ASCII characters. One of the type application/json is
                an input, and any other a witness.
              type: object
              minProperties: 1
              maxProperties: 1000
              additionalProperties: {type: string, format: binary}
      responses:
        "200":
          description: One result for each part, in their order
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results: {type: array, items: {$ref: "#/components/schemas/BatchResult"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/follow:
    post:
      summary: Follow many jobs to their end
      security: [{client: []}, {admin: []}]
      parameters:
        - {name: wait, in: query, schema: {type: number, minimum: 0, maximum: 3600, default: 3600}, description: Seconds}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              additionalProperties: false
              properties:
                ids: {type: array, items: {type: string}, minItems: 1, maxItems: 10000}
      responses:
        "200":
          description: |
            A stream with one line of JSON for each distinct id. It is the Job when that ends, or as it is when wait
            runs out, or else an UnknownJob.
          content: {application/x-ndjson: {}}
        default: {$ref: "#/components/responses/Error"}

  /v1/workers:
    get:
      summary: List the workers that take proof jobs, on all servers
      description: An owner sees only its own.
      security: [{worker: []}, {monitor: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [workers, next]
                properties:
                  workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts:
    get:
      summary: List what each worker's name has earned for each owner
      description: An owner sees only its own.
      security: [{worker: []}, {monitor: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [accounts, next]
                properties:
                  accounts: {type: array, items: {$ref: "#/components/schemas/Account"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/ledger.csv:
    get:
      summary: Export the ledger, oldest first
      description: |
        The columns are serial, time, worker, kind (job or share), reference (the job's id, or
        EPOCH:BLOCK_HASH:NONCE), circuit, amount (1 for a job, the target for a share), owner, client, work and entries
        (more than 1 after a rollup). Text that starts with a space or one of = + - @ ' has an apostrophe put before
        it, so that no spreadsheet runs it.
      security: [{admin: []}, {builtin: []}]
      parameters:
        - {name: after, in: query, schema: {type: integer, format: int64, minimum: 0}, description: The last serial that you have}
      responses:
        "200": {description: Every entry from there on, content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/ledger/rollup:
    post:
      summary: Merge old rows of the ledger
      description: |
        Rows are merged by day, owner, client, worker, circuit and kind. No total changes, but from then on a period
        that starts or ends before that time must do so on a whole minute.
      security: [{admin: []}]
      parameters:
        - {name: before, in: query, required: true, schema: {$ref: "#/components/schemas/Bound"}, description: "Not in the future. It is cut to the minute."}
      responses:
        "200": {description: Merged, content: {application/json: {schema: {$ref: "#/components/schemas/Rollup"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/totals:
    get:
      summary: Total a period's credit, by owner or by client
      description: A client gets only its own row, by client, and an owner its own, by owner. Shares belong to no client.
      security: [{client: []}, {worker: []}, {monitor: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses:
        "200": {description: The rows that are not all zero, content: {application/json: {schema: {$ref: "#/components/schemas/Totals"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/totals.csv:
    get:
      summary: The same totals as CSV
      description: The columns are owner or client, jobs, work, shares and share_credit.
      security: [{client: []}, {worker: []}, {monitor: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses:
        "200": {description: The rows that are not all zero, content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/status:
    get:
      summary: The figures of the status page
      security: [{monitor: []}, {admin: []}]
      responses:
        "200": {description: The figures, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/benches:
    get:
      summary: List the owners and rigs that get no jobs
      description: An owner sees only its own.
      security: [{worker: []}, {monitor: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [benches, next]
                properties:
                  benches: {type: array, items: {$ref: "#/components/schemas/Bench"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Bench an owner's rigs, or turn them away
      description: Their jobs are taken back.
      security: [{admin: []}]
      parameters:
        - {name: owner, in: query, required: true, schema: {$ref: "#/components/schemas/Name"}}
        - {name: rig, in: query, schema: {type: string}, description: "A present Worker's rig. Without it, all the owner's."}
        - {name: seconds, in: query, schema: {type: number, exclusiveMinimum: 0, maximum: 31536000}, description: "Without it, for good"}
      responses:
        "201": {description: Benched, content: {application/json: {schema: {$ref: "#/components/schemas/Bench"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/benches/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      summary: Lift a bench, and clear its strikes
      security: [{admin: []}]
      responses:
        "204": {description: Lifted}
        default: {$ref: "#/components/responses/Error"}

  /v1/tokens:
    get:
      summary: List tokens, in order of name
      security: [{admin: []}]
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add a token
      description: |
        From then on the pool asks everyone for a token, even on loopback. To replace one, add another with the same
        principal, and revoke the old. Only a client's token takes the last four parameters.
      security: [{admin: []}]
      parameters:
        - {name: name, in: query, required: true, schema: {$ref: "#/components/schemas/Name"}}
        - {name: role, in: query, required: true, schema: {$ref: "#/components/schemas/Role"}}
        - {name: principal, in: query, schema: {$ref: "#/components/schemas/Name"}, description: "The client or owner that it acts for. By default, its name."}
        - $ref: "#/components/parameters/max_jobs"
        - $ref: "#/components/parameters/max_bytes"
        - $ref: "#/components/parameters/may_fetch"
        - $ref: "#/components/parameters/owners"
      responses:
        "201": {description: "The token, with its secret", content: {application/json: {schema: {$ref: "#/components/schemas/Token", required: [token]}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/tokens/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    delete:
      summary: Revoke a token, for good
      description: Its principal keeps all that it has. Its rigs get no more jobs, and have 5 minutes to finish those that they hold.
      security: [{admin: []}]
      responses:
        "204": {description: Revoked}
        default: {$ref: "#/components/responses/Error"}

  /v1/clients:
    get:
      summary: List clients, in order of name
      security: [{monitor: []}, {admin: []}]
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [clients, next]
                properties:
                  clients: {type: array, items: {$ref: "#/components/schemas/Client"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /v1/clients/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    get:
      summary: Fetch a client's limits, and what it uses of them
      description: A client sees only itself.
      security: [{client: []}, {monitor: []}, {admin: []}]
      responses:
        "200": {$ref: "#/components/responses/Client"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Change a client's limits
      security: [{admin: []}]
      parameters:
        - $ref: "#/components/parameters/max_jobs"
        - $ref: "#/components/parameters/max_bytes"
        - $ref: "#/components/parameters/may_fetch"
        - $ref: "#/components/parameters/owners"
      responses:
        "200": {$ref: "#/components/responses/Client"}
        default: {$ref: "#/components/responses/Error"}

  /v1/keys/{sha256}:
    parameters:
      - {name: sha256, in: path, required: true, schema: {$ref: "#/components/schemas/Sha256"}}
      - $ref: "#/components/parameters/Range"
    get:
      summary: Download a proving key of a client that the owner may serve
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
      summary: Download a witness generator of a client that the owner may serve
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
      summary: Download the witness or input of a lease that the owner holds
      security: [{worker: []}]
      responses:
        "200": {$ref: "#/components/responses/File"}
        "206": {$ref: "#/components/responses/File", description: The range}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      summary: Metrics for Prometheus
      security: [{monitor: []}, {admin: []}]
      responses:
        "200": {description: Text format 0.0.4, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      summary: Whether the server answers, and its database can be written
      security: []
      responses:
        "200": {description: They do, content: {application/json: {schema: {type: object, required: [status], properties: {status: {const: ok}}}}}}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      summary: The status page, which asks for a token itself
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
    client: {type: http, scheme: bearer, description: "A client's token, for that client's circuits and jobs"}
    worker: {type: http, scheme: bearer, description: "An owner's token, for its rigs. The built-in worker-token is that of the owner default."}
    monitor: {type: http, scheme: bearer, description: "A monitor's token, which reads the pool's figures and changes nothing"}
    admin: {type: http, scheme: bearer, description: "An admin's token. It reaches any job, and acts as any client."}
    builtin: {type: http, scheme: bearer, description: "The built-in client-token. It is that of the client default, is a monitor's too, and reads the ledger."}

  parameters:
    after: {name: after, in: query, schema: {type: string}, description: "The member next of the page before, as the same caller was given it"}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    wait: {name: wait, in: query, schema: {type: number, minimum: 0, maximum: 3600, default: 0}, description: "Reply when the job ends, or after so many seconds. It may come sooner, so look at the state."}
    client: {name: client, in: query, schema: {$ref: "#/components/schemas/Name"}, description: "The client that an admin acts as. Without it, an admin's lists cover all clients, and it otherwise acts as default. A client may name only itself."}
    priority: {name: priority, in: query, schema: {type: integer, minimum: -1000000, maximum: 1000000, default: 0}, description: "Of one client's jobs, the higher goes first"}
    deadline: {name: deadline, in: query, schema: {type: number, minimum: 0, maximum: 31536000, default: 0}, description: "Seconds from now after which it fails, or 0 for never"}
    by: {name: by, in: query, schema: {enum: [owner, client]}, description: "By default client for a client's token, and owner for the rest and the built-in one"}
    from: {name: from, in: query, schema: {$ref: "#/components/schemas/Bound"}, description: The start of the period}
    to: {name: to, in: query, schema: {$ref: "#/components/schemas/Bound"}, description: "Its end, which is not part of it, and not before its start"}
    max_jobs: {name: max_jobs, in: query, schema: {$ref: "#/components/schemas/Quota"}, description: The most unfinished jobs}
    max_bytes: {name: max_bytes, in: query, schema: {$ref: "#/components/schemas/Quota"}, description: "The most bytes of their witnesses and inputs, and apart from those, of keys and generators"}
    may_fetch: {name: may_fetch, in: query, schema: {type: boolean}, description: Whether it may register a key by URL}
    owners: {name: owners, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Name"}}, description: "Whose rigs may prove its jobs, or empty for all. Up to 1,023 bytes."}
    Range: {name: Range, in: header, schema: {type: string}, description: One range of bytes}

  responses:
    Circuit: {description: The circuit, content: {application/json: {schema: {$ref: "#/components/schemas/Circuit"}}}}
    Job: {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
    Client: {description: The client, content: {application/json: {schema: {$ref: "#/components/schemas/Client"}}}}
    File: {description: The file. One that proves to be damaged is cut short., content: {application/octet-stream: {}}}
    Error:
      description: |
        | Status | Code | When |
        | --- | --- | --- |
        | 400 | bad_request | a name, parameter, header or JSON body is wrong |
        | 400 | cut_off | the body ended early |
        | 401 | no_token | the token is missing |
        | 403 | wrong_token | it is unknown or revoked, or its role may not do this |
        | 403 | cross_origin | the pool has no tokens, and the request is from a web page or for a foreign host name |
        | 403 | not_allowed | the client may not have the pool fetch a URL |
        | 404 | not_found | there is no such route, circuit, job, lease, token, client, owner, rig or bench |
        | 404 | unknown_key | the pool has no good copy of a key with that hash that the caller may use |
        | 404 | unknown_generator | the same for a generator |
        | 405 | wrong_method | see the header Allow |
        | 408 | stalled | the body stopped coming |
        | 409 | conflict | the name or idempotency key is taken, the circuit has jobs or another generator, or the job has ended |
        | 413 | too_large | the body is over the limit, or one job is over the client's max_bytes |
        | 416 | bad_range | the range is outside the file |
        | 422 | wrong_hash | the key or generator does not have the stated SHA-256 |
        | 422 | bad_key | it is not a Groth16 .zkey or a gnark key over BN254 or BLS12-381, or a halo2 key of one phase, or is past pool.md's limits |
        | 422 | key_unreachable | the pool cannot download it |
        | 422 | bad_generator | it is of no known format, is damaged, or makes witnesses of another length than the key's |
        | 422 | bad_witness | the witness or input is malformed, or is not for this circuit or these signals |
        | 429 | over_quota | the client would pass its max_jobs, its max_bytes or the limit on circuits |
        | 503 | busy | too many requests are under way, in all or of this caller; try again |
        | 503 | unavailable | the database or a file failed; try again |
        | 507 | disk_full | the pool has no room for the body |
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {$ref: "#/components/schemas/Error"}

  schemas:
    Sha256: {type: string, pattern: "^[0-9a-fA-F]{64}$"}
    Decimal: {type: string, pattern: "^[0-9]+$"}
    CircuitName: {type: string, pattern: "^[A-Za-z0-9_-][A-Za-z0-9._-]{0,63}$"}
    FullCircuitName: {type: string, description: "CLIENT/NAME, or the bare NAME for the client default"}
    Name: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9._-]{0,62}$", description: "Of a token, a client or an owner"}
    IdempotencyKey: {type: string, pattern: "^[!-~]([ -~]*[!-~])?$", maxLength: 255}
    Role: {enum: [client, worker, monitor, admin]}
    Quota: {type: integer, minimum: 0, maximum: 9007199254740991}
    Bound: {anyOf: [{type: string, format: date-time}, {type: string, format: date}], description: A date means its midnight in UTC}
    System: {enum: [groth16, groth16-bls12-381, halo2, gnark], description: "The proof system, which sets the formats of keys, witnesses and proofs"}
    Time: {type: [string, "null"], format: date-time, description: "UTC, on the database's clock"}
    Seconds: {type: [number, "null"]}
    Next: {type: [string, "null"], description: "The parameter after for the next page, or null on the last"}
    State: {enum: [queued, running, done, failed, cancelled], description: The last three are final}

    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string, description: For people. Its wording may change.}

    Circuit:
      type: object
      required: [name, client, system, sha256, key_bytes, key_origin, generator, missing, warning, wires,
                 public_signals, work, created_at]
      properties:
        name: {$ref: "#/components/schemas/CircuitName"}
        client: {$ref: "#/components/schemas/Name"}
        system: {$ref: "#/components/schemas/System"}
        sha256: {$ref: "#/components/schemas/Sha256"}
        key_bytes: {type: integer}
        key_origin: {type: [string, "null"], description: "The scheme and host of the key's URL, if it has one"}
        generator:
          type: [object, "null"]
          required: [format, sha256, bytes]
          properties:
            format: {enum: [wasm, graph]}
            sha256: {$ref: "#/components/schemas/Sha256"}
            bytes: {type: integer}
        missing: {enum: [key, generator, null], description: "What the pool has lost its copy of: upload it again"}
        warning: {type: [string, "null"], description: Set if anyone can forge this key's proofs}
        wires: {type: integer, description: "For halo2, the cells of its advice columns"}
        public_signals: {type: integer, description: "For halo2, its instance columns"}
        work: {type: integer, description: The price of one job}
        created_at: {$ref: "#/components/schemas/Time"}
        verification_key: {type: object, description: 'As snarkjs exports it, or {"protocol": "halo2" or "gnark", "bytes": HEX}'}

    Job:
      type: object
      required: [id, client, circuit, key_sha256, kind, state, priority, attempts, worker, owner, work, failure, reason,
                 waiting, missing, submitted_at, deadline_at, started_at, finished_at, queue_seconds, run_seconds,
                 download_seconds, witness_seconds, prove_seconds, check_seconds]
      properties:
        id: {type: string}
        client: {$ref: "#/components/schemas/Name"}
        circuit: {$ref: "#/components/schemas/CircuitName"}
        key_sha256: {$ref: "#/components/schemas/Sha256", description: The proving key that it was submitted for}
        kind: {enum: [witness, input]}
        state: {$ref: "#/components/schemas/State"}
        priority: {type: integer}
        attempts: {type: integer, description: "The present or successful one, and those that count against the job"}
        worker: {type: [string, "null"], description: The one that is proving it or has proved it}
        owner: {type: [string, "null"], description: That worker's}
        work: {type: integer, description: What its proof earns}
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
        proof: {type: object, description: 'Once it is done: proof.json as snarkjs writes it, or {"protocol": "halo2" or "gnark", "bytes": HEX}'}
        public: {type: array, items: {oneOf: [{$ref: "#/components/schemas/Decimal"}, {type: array, items: {$ref: "#/components/schemas/Decimal"}}]}, description: "Once it is done: snarkjs's public.json, gnark's public inputs, or halo2's instance columns"}

    BatchResult:
      oneOf: [{required: [job]}, {required: [error]}]
      type: object
      required: [name]
      properties:
        name: {type: string, description: The part's}
        job: {$ref: "#/components/schemas/Job"}
        error: {$ref: "#/components/schemas/Error"}

    UnknownJob:
      type: object
      required: [id, error]
      properties:
        id: {type: string}
        error: {$ref: "#/components/schemas/Error", description: Its code is not_found}

    Worker:
      type: object
      required: [name, owner, rig, keys, jobs, joined_at, seen_at, benched_until, details]
      properties:
        name: {type: string, description: "As the worker gave it, with control characters escaped"}
        owner: {$ref: "#/components/schemas/Name"}
        rig: {type: string, description: "Its machine, as the log names it. A named owner's rigs share strikes; those of default each have their own."}
        keys: {type: integer, description: How many it holds}
        jobs: {type: integer, description: How many are leased to it}
        joined_at: {$ref: "#/components/schemas/Time"}
        seen_at: {$ref: "#/components/schemas/Time"}
        benched_until: {$ref: "#/components/schemas/Time", description: In the year 9999 if it is turned away for good}
        details:
          type: object
          properties:
            address: {type: string}
            agent: {type: string}
            systems: {type: array, items: {type: string}, description: The proof systems that it has}
            generators: {type: array, items: {type: string}, description: The formats that it can run}
            memory: {type: integer}
            devices: {type: array, items: {properties: {id: {type: string}, name: {type: string}, memory: {type: integer}}}}

    Account:
      type: object
      required: [name, owner, jobs, work, shares, share_credit, bad_proofs, credited_at]
      properties:
        name: {type: string}
        owner: {$ref: "#/components/schemas/Name"}
        jobs: {type: integer}
        work: {type: integer}
        shares: {type: integer}
        share_credit: {type: number, description: The sum of its shares' targets}
        bad_proofs: {type: integer}
        credited_at: {$ref: "#/components/schemas/Time"}

    Totals:
      type: object
      required: [by, from, to, totals]
      properties:
        by: {enum: [owner, client]}
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        totals: {type: array, items: {$ref: "#/components/schemas/Total"}}

    Total:
      type: object
      required: [name, jobs, work, shares, share_credit]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        jobs: {type: integer}
        work: {type: integer}
        shares: {type: integer}
        share_credit: {type: number}

    Rollup:
      type: object
      required: [rows, before]
      properties:
        rows: {type: integer, description: How many fewer the ledger has}
        before: {$ref: "#/components/schemas/Time"}

    Bench:
      type: object
      required: [id, owner, rig, until, reason]
      properties:
        id: {type: string}
        owner: {$ref: "#/components/schemas/Name"}
        rig: {type: [string, "null"], description: "As in Worker, or null for all the owner's rigs"}
        until: {$ref: "#/components/schemas/Time", description: Null if it is turned away for good}
        reason: {type: string}

    Token:
      type: object
      required: [name, role, principal, created_at]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        role: {$ref: "#/components/schemas/Role"}
        principal: {$ref: "#/components/schemas/Name"}
        created_at: {$ref: "#/components/schemas/Time"}
        token: {type: string, description: "The secret, which is given only once"}

    Client:
      type: object
      required: [name, max_jobs, max_bytes, may_fetch, owners, jobs, job_bytes, circuit_bytes]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        max_jobs: {$ref: "#/components/schemas/Quota"}
        max_bytes: {$ref: "#/components/schemas/Quota"}
        may_fetch: {type: boolean}
        owners: {type: array, items: {$ref: "#/components/schemas/Name"}, description: "Whose rigs may prove its jobs, or empty for all"}
        jobs: {type: integer, description: That are unfinished}
        job_bytes: {type: integer, description: Of their witnesses and inputs}
        circuit_bytes: {type: integer, description: Of its keys and generators}

    Status:
      type: object
      required: [version, now, circuits, failures, history]
      properties:
        version: {type: string}
        now: {$ref: "#/components/schemas/Time"}
        circuits: {type: array, items: {$ref: "#/components/schemas/CircuitFigures"}}
        failures: {type: array, items: {$ref: "#/components/schemas/Failure"}, maxItems: 20, description: The last jobs to fail}
        history: {type: array, items: {$ref: "#/components/schemas/Sample"}, description: "Every 5 s, for up to 30 minutes since this server started"}

    CircuitFigures:
      type: object
      required: [name, queued, running, done, failed, cancelled, oldest_queued_at, waiting, mean_seconds,
                 mean_queue_seconds, p50_within_seconds, p95_within_seconds]
      properties:
        name: {$ref: "#/components/schemas/FullCircuitName"}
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

    Failure:
      type: object
      required: [id, circuit, failure, reason, finished_at]
      properties:
        id: {type: [string, "null"], description: "Null, as is reason, unless the caller may fetch the job"}
        circuit: {$ref: "#/components/schemas/FullCircuitName"}
        failure: {enum: [bad_witness, attempts, deadline]}
        reason: {type: [string, "null"]}
        finished_at: {$ref: "#/components/schemas/Time"}

    Sample:
      type: object
      required: [at, proofs, queued]
      properties:
        at: {$ref: "#/components/schemas/Time"}
        proofs: {type: integer, description: "Made by the whole pool since this server started"}
        queued: {type: integer}
