# A worker:  zkrig run -c configs/worker.yaml
# Add --dry-run to check this file and see the settings in force.
#
# Keys are named as the flags. A flag, or a variable such as ZKRIG_THREADS, beats this file.
# To use a setting that is commented out, remove its "#".
version: 1

# One pool. This is where configs/pool.yaml listens.
pools:
  - url: stratum+tcp://127.0.0.1:3333
    # Put your own Aleo address here, with no ".rig" after it. Nobody has the key to this one.
    user: aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad
    # Quote a password. To keep it out of this file, set ZKRIG_PASS.
    #pass: 'x'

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

# Aleo's setup (3 MiB) is downloaded once, into the user's cache. Or name a folder that holds
# it, or a mirror to download it from.
#srs: /var/lib/zkrig/aleo
#srs-url: https://mirror.example/aleo/

# For trials, true generates a setup instead, for puzzles up to this degree. The pool must too.
#practice-setup: false
#degree: 8191

# The seconds between status lines.
print-time: 10
#verbose: true
