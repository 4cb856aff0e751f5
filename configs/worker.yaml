# A worker:  zkrig run -c configs/worker.yaml
# Add --dry-run to check this file and see the settings in force.
#
# Keys are named as the flags. A flag, or a variable such as ZKRIG_THREADS, beats this file.
# To use a setting that is commented out, remove its "#".
version: 1

# One pool. This is where configs/pool.yaml listens. For TLS, write stratum+ssl://HOST:PORT.
pools:
  - url: stratum+tcp://127.0.0.1:3333
    # At a zkrig pool with proof jobs, any name for this rig. Elsewhere, your own Aleo address, with
    # no ".rig" after it. Nobody has the key to this one.
    user: aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad
    # The pool's worker token, or a password, in quotes. To keep it out of this file, set ZKRIG_PASS.
    #pass: 'x'
    # With TLS, the SHA-256 that the pool prints for its certificate; auto trusts the system's roots.
    #tls-fingerprint: auto

# What to compute on; "zkrig devices" lists it. The default is every usable GPU, else the CPU.
#devices: [cpu]
#cpu-only: true

# The most threads that compute at once. The default is one for each CPU allowed.
#threads: 4

# The most host memory to use. The default is what is available.
#max-memory: 2G

# Tuning. A tier is ifma, adx or portable, and auto takes the fastest that the CPU can run.
#cpu-tier: auto
#streams: 2
#batch: 16

# Give up on a device whose batch takes more seconds than this.
#watchdog: 60

# Where proving keys are kept, and the most that they may take. Workers may share the folder.
#key-cache: /var/cache/zkrig/keys
#key-cache-size: 64G

# For jobs that carry circom's input JSON: the program for each circuit, by its name at the pool.
# The paths of the input and of the witness are added as its last two arguments.
witness-programs:
  # transfer: /opt/circuits/transfer_cpp/transfer
  # vote: [node, /opt/circuits/vote_js/generate_witness.js, /opt/circuits/vote_js/vote.wasm]

# Such a program is killed if it passes either limit.
#witness-seconds: 300
#witness-memory: 4G

# Aleo's setup (3 MiB) is downloaded at the first puzzle, into the user's cache. Or name a folder
# that holds it, or a mirror to download it from.
#srs: /var/lib/zkrig/aleo
#srs-url: https://mirror.example/aleo/

# For trials, true generates a setup instead, for puzzles up to this degree. The pool must too.
#practice-setup: false
#degree: 8191

# The seconds between status lines.
print-time: 10
#verbose: true
