/* A share that a Testnet3 pool accepted, and lines around it. ' stands for ", as in tests/pool/peer.h. */
#pragma once

#include "proofs/aleo/puzzle.h"

zk_aleo_share zk_transcript_share(void);

#define POOL "aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9"
#define MINER POOL
#define JOB_ID "20010000"
#define BLOCK_HASH "87329bc1cfbede0ff2b33db3c93372ad71336483d3979bcb55e4a1925575a706"
#define CHALLENGE JOB_ID BLOCK_HASH "ff1f0000"
#define NONCE "40fadbb0e72448ec"
#define NONCE_VALUE 17025898968797411904U
#define COMMITMENT \
    "741e6094879847dafed197234ec07533936e5931993a88ccf25df5c8753b3bacd2dcbd115b0af0f28b6561f6f6ef4701"
#define WITNESS \
    "27b1f90f1129e4906df4f39521c14c33a83bf90c20a857415f1ee0a29aba9391e0bc210c1254d6292ebf6209202e0080"
#define PROOF WITNESS "00"
#define SHARE_TARGET 1877

#define REQUEST(method, params, id) \
    "{'jsonrpc':'2.0','method':'mining." method "','params':[" params "],'id':" id "}"
#define NOTIFICATION(method, params) "{'jsonrpc':'2.0','method':'mining." method "','params':[" params "]}"
#define RESULT(value, id) "{'jsonrpc':'2.0','result':" value ",'id':" id "}"
#define REFUSAL(code, text, id) "{'jsonrpc':'2.0','error':{'code':" code ",'message':'" text "'},'id':" id "}"

#define SUBSCRIBE REQUEST("subscribe", "'zkrig/" ZK_VERSION "','AleoStratum/2.0.0',null", "1")
#define SUBSCRIBED RESULT("[null,null,'" POOL "']", "1")
#define AUTHORIZE REQUEST("authorize", "'" MINER "',''", "2")
#define AUTHORIZED RESULT("true", "2")
#define SET_TARGET(target) NOTIFICATION("set_target", target)
#define NOTIFY NOTIFICATION("notify", "'" JOB_ID "','" CHALLENGE "',null,true")
#define SUBMIT_OF(job, nonce, commitment, proof, id) \
    REQUEST("submit", "'" MINER "','" job "','" nonce "','" commitment "','" proof "'", id)
#define SUBMIT(id) SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, PROOF, id)
