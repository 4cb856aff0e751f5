# A worker:  zkrig run -c configs/worker.yaml
# Add --dry-run to check this file and see the settings in force.
#
# Keys are named as the flags. A flag, or a variable such as ZKRIG_THREADS, beats this file.
# To use a setting that is commented out, remove its "#".
version: 1

# In order of priority. The first is where configs/pool.yaml listens. For TLS, write
# stratum+ssl://HOST:PORT.
pools:
  - url: stratum+tcp://127.0.0.1:3333
    # At a zkrig pool with proof jobs, any name for this rig. Elsewhere, your own Aleo address.
    # Nobody has the key to this one.
    user: aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad
    # The pool's worker token, or a password, in quotes. To keep it out of this file, set ZKRIG_PASS.
    #pass: 'x'
    # With TLS, the SHA-256 that the pool prints for its certificate; auto trusts the system's roots.
    #tls-fingerprint: auto
    #tls: false
    #no-strict-ssl: false
    # A SOCKS5 proxy, as [USER:PASSWORD@]HOST:PORT, and TCP keepalives for routers that drop idle links.
    #proxy: 127.0.0.1:1080
    #keepalive: true
  # A backup. It takes the first pool's user unless it has one, but not its pass.
  #- url: stratum+ssl://backup.example:3334

# Send the first pool's pass to backups too, and send a pass to another machine without TLS.
#share-pass: false
#allow-cleartext: false

# This rig's name in the status, and the work that it takes: aleo, groth16 or any.
#rig-id: rig07
#algo: any

# When a pool is left for the next, and how soon it is tried again. See docs/links.md.
#retries: 3
#retry-pause: 1
#return-seconds: 15
#connect-seconds: 10
#reply-seconds: 20
#job-seconds: 60
#silence-seconds: 90

# What to compute on; "zkrig devices" lists it. The default is every usable GPU, else the CPU.
#devices: [cpu]
#cpu-only: true
#no-cpu: false

# The most threads that compute at once. The default is one for each CPU allowed.
#threads: 4

# The most host memory to use. The default is what is available.
#max-memory: 2G

# Tuning. A tier is ifma, adx or portable, and auto takes the fastest that the CPU can run.
#cpu-tier: auto
#streams: 2
#batch: 16
# Without those two, each card takes what `zkrig bench --tune` saved for its model in this file.
#tuning: auto

# Give up on a device whose batch takes more seconds than this.
#watchdog: 60

# After a fault the worker restarts and tries the device again, this often. See docs/rig.md.
#restarts: 5
#restart-pause: 2
#no-watchdog: false

# Pause a GPU at the first temperature, and resume it at the second. [85, _, 80] has one for each GPU.
#tstop: 85
#tstart: 70

# Where proving keys and witness generators are kept, and the most that they may take. Workers may share the folder.
#key-cache: /var/cache/zkrig/keys
#key-cache-size: 64G

# Jobs that carry circom's input JSON need no entry here if their circuit has a generator at the pool.
# Otherwise, or to use your own: the program for each circuit, by its name at the pool,
# which is CLIENT/NAME unless the client is the default one.
# The paths of the input and of the witness are added as its last two arguments.
witness-programs:
  # transfer: /opt/circuits/transfer_cpp/transfer
  # vote: [node, /opt/circuits/vote_js/generate_witness.js, /opt/circuits/vote_js/vote.wasm]

# A generator or a program is stopped if it passes either limit on one witness.
#witness-seconds: 300
#witness-memory: 4G

# Aleo's setup (3 MiB) is downloaded at the first puzzle, into the user's cache. Or name a folder
# that holds it, or a mirror to download it from.
#srs: /var/lib/zkrig/aleo
#srs-url: https://mirror.example/aleo/

# For trials, true generates a setup instead, for puzzles up to this degree. The pool must too.
#practice-setup: false
#degree: 8191

# The status API: xmrig's summary, Prometheus metrics and /healthz. See docs/monitoring.md.
#http-port: 4067
#http-host: 127.0.0.1
#http-access-token: replace-with-a-long-random-text
#http-no-restricted: false

# The log, and the seconds between status reports in it.
print-time: 30
#log-file: /var/log/zkrig/worker.log
#log-format: text
#no-color: true
#verbose: true
