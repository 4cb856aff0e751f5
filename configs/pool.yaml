# A pool:  zkrig pool -c configs/pool.yaml
# Add --dry-run to check this file and see the settings in force.
#
# zkrig token and zkrig backup can read it too, for data and store.
#
# Keys are named as the flags. A flag, or a variable such as ZKRIG_LISTEN, beats this file.
# To use a setting that is commented out, remove its "#".
version: 1

# Serve proof jobs, and keep their keys, witnesses and database here. See docs/pool.md.
data: zkrig-pool

# Several servers can share one PostgreSQL database, and then share the folder too.
#store: postgresql://zkrig@db.example/zkrig

# Workers connect to the first. The second has the API, the downloads and the status page. These
# are for this machine only. With 0.0.0.0, the pool makes a certificate and tokens, and prints them.
listen: 127.0.0.1:3333
#http: 127.0.0.1:8080
#max-workers: 20000

# Or use your own. Tokens can also come from ZKRIG_WORKER_TOKEN and ZKRIG_CLIENT_TOKEN. To give each
# customer and each owner of rigs a token of their own, see zkrig token --help.
#worker-token: replace-with-a-long-random-text
#client-token: replace-with-another
#tls-cert: /etc/zkrig/fullchain.pem
#tls-key: /etc/zkrig/privkey.pem
#no-tls: false

# A job goes to another worker when its own falls silent, or has held it for too long.
#lease-seconds: 30
#attempt-seconds: 21600

# A rig that fails pauses before it tries the circuit again, twice as long each time. The job waits.
#retry-seconds: 0.5

# A job fails once it has so often killed a worker or a witness program that was doing well.
#max-attempts: 8

# A rig that sends bad proofs gets no jobs for this long, and twice as long each time.
#bench-seconds: 600

# How long a proof can be fetched. Its credit stays.
#keep-seconds: 86400

# What a client may send, and for how long it may send nothing.
#max-witness: 2G
#stall-seconds: 60

# Serve Aleo Testnet3 puzzles too, made up by the pool itself. Idle devices then mine.
#puzzle: true

# The address that shares are made for. The default is one whose key nobody knows.
#address: aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad

# The puzzle's degree is 2^k-1, up to the network's own 8191. A new puzzle starts each epoch.
degree: 8191
epoch-seconds: 3600

# Each worker's target varies, so that it finds a share about this often. To give every worker
# one target instead, set it to a number and leave share-seconds out.
#share-seconds: 10
#target: auto

# What verifying proofs and shares may use.
#threads: 2
#max-memory: 1G
#cpu-tier: auto

# Aleo's setup (3 MiB) is downloaded once, into the user's cache. Or name a folder that holds
# it, or a mirror to download it from.
#srs: /var/lib/zkrig/aleo
#srs-url: https://mirror.example/aleo/

# For trials, true generates a setup instead. Workers must too, and shares can then be forged.
#practice-setup: false

# The log, and the seconds between status lines in it.
print-time: 30
#log-file: /var/log/zkrig/pool.log
#log-format: text
#verbose: true
