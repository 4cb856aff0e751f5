# A pool:  zkrig pool -c configs/pool.yaml
# Add --dry-run to check this file and see the settings in force.
#
# Keys are named as the flags. A flag, or a variable such as ZKRIG_LISTEN, beats this file.
# To use a setting that is commented out, remove its "#".
version: 1

# Serve Aleo Testnet3 puzzles, made up by the pool itself.
puzzle: true

# This machine only. 0.0.0.0:3333 lets in any worker that can reach it.
listen: 127.0.0.1:3333

# The address that shares are made for. The default is one whose key nobody knows.
#address: aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad

# The puzzle's degree is 2^k-1, up to the network's own 8191. A new puzzle starts each epoch.
degree: 8191
epoch-seconds: 3600

# Each worker's target varies, so that it finds a share about this often. To give every worker
# one target instead, set it to a number and leave share-seconds out.
#share-seconds: 10
#target: auto

# What verifying shares may use.
#threads: 2
#max-memory: 1G
#cpu-tier: auto

# Aleo's setup (3 MiB) is downloaded once, into the user's cache. Or name a folder that holds
# it, or a mirror to download it from.
#srs: /var/lib/zkrig/aleo
#srs-url: https://mirror.example/aleo/

# For trials, true generates a setup instead. Workers must too, and shares can then be forged.
#practice-setup: false

# The seconds between status lines.
print-time: 10
#verbose: true
