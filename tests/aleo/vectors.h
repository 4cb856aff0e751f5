/* Solved attempts, with the values along the way. Hex is in wire order; scalars are little-endian integers.
 * The first is a share that a Testnet3 pool accepted. The others come from an independent reference that
 * reproduces it. All of them commit with Aleo's own setup. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t epoch, degree;
    uint64_t nonce, target;
    const char *address, *address_hex, *challenge_hex;
    const char *epoch_coefficient_0_hex, *attempt_coefficient_0_hex, *attempt_coefficient_last_hex;
    const char *commitment_hex, *opening_point_hex, *opening_value_hex, *proof_hex;
} zk_aleo_vector;

static const zk_aleo_vector zk_aleo_vectors[] = {
    {
        .name = "real share, Testnet3 epoch 288",
        .epoch = 288U,
        .degree = 8191,
        .nonce = UINT64_C(17025898968797411904),
        .target = 1877,
        .address = "aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9",
        .address_hex = "2298959d223f3bd1b42863bde4e18cf73449abe7c94e272f2fc1b10e916c6508",
        .challenge_hex = "2001000087329bc1cfbede0ff2b33db3c93372ad71336483"
                         "d3979bcb55e4a1925575a706ff1f0000",
        .epoch_coefficient_0_hex = "4e49ff467978ee7b7bdd1395ac1b6dca9073104af9bf0594255569492075ff07",
        .attempt_coefficient_0_hex = "d6aceba21da001acc20cb1aae2871a784cd44ce67f35987b1b99cc167b5a3f04",
        .attempt_coefficient_last_hex = "27ac628e743708e34f6cd71e1fa62ff0f8b90fb22fb80f77cc621ff60f8bf905",
        .commitment_hex = "741e6094879847dafed197234ec07533936e5931993a88cc"
                          "f25df5c8753b3bacd2dcbd115b0af0f28b6561f6f6ef4701",
        .opening_point_hex = "c1566497a2894b14667ebeae8bb0dfe0b519e08c75ad8b3027293939fa4fc70b",
        .opening_value_hex = "71a863fd1498896a33774f28a16a6830654bb90eb78d67e66f1fd02d65cf7611",
        .proof_hex = "27b1f90f1129e4906df4f39521c14c33a83bf90c20a85741"
                     "5f1ee0a29aba9391e0bc210c1254d6292ebf6209202e008000",
    },
    {
        .name = "zero epoch, hash and nonce",
        .epoch = 0U,
        .degree = 8191,
        .nonce = UINT64_C(0),
        .target = 2,
        .address = "aleo1wdqfj4tpffd8lp7ft0z9lz8vd3en75wgvjcekwsp2qxwr93udursk6drpv",
        .address_hex = "73409955614a5a7f87c95bc45f88ec6c733f51c864b19b3a01500ce1963c6f07",
        .challenge_hex = "000000000000000000000000000000000000000000000000"
                         "000000000000000000000000ff1f0000",
        .epoch_coefficient_0_hex = "e613201dcbb71d049d5401075669a1d0581d2265f569eab0bc016003fff0590d",
        .attempt_coefficient_0_hex = "ccffdb4b474b62eb461fd82329c33628ff274e325d274d21bf0314f1a60eca0e",
        .attempt_coefficient_last_hex = "b42181ecbd58040165bcd37f78cee42a187abea5fc86788875c6298b7e23b302",
        .commitment_hex = "9e9b7397d1449e99bce9e884dd06c90543fff2945cd750fb"
                          "96db3872b71f9f81eda53f35b24080b83748debbf13c4b80",
        .opening_point_hex = "2a9089dfe592f7bc9b3184d1e545b9d2c89a73c0e14a5f2adcc9906fe3a80f12",
        .opening_value_hex = "fc3bbe5d269ee5ae0ccadf4b536e5ff81069182e60acb7878d97506ce7e25e05",
        .proof_hex = "8a3f380b74cfd31f13803aaa70726ea25d2f382d86c6dd7b"
                     "36575b65c508f7b5318ee65e93eae7eaa9271c4e845cb40000",
    },
    {
        .name = "largest epoch, hash and nonce",
        .epoch = 4294967295U,
        .degree = 8191,
        .nonce = UINT64_C(18446744073709551615),
        .target = 1,
        .address = "aleo1hh476vxp3z3wd3rxzjdndeear20zxq7yw46kjf04uufeftqsdgzsd8en5e",
        .address_hex = "bdebed30c188a2e6c466149b36e73d1a9e2303c475756925f5e71394ac106a05",
        .challenge_hex = "ffffffff000000000080110a010000d0fe76aa5901b0375c"
                         "1e4db46056a52c9a5e65ab12ff1f0000",
        .epoch_coefficient_0_hex = "0b8e860d13a885b34c797912e8e955416af6455c59c3202e3c52785b99e6f50f",
        .attempt_coefficient_0_hex = "0aff8cb8407dc5a4c39eda3c9cf24ea8acc2a21f62a924a401ee48b15059380f",
        .attempt_coefficient_last_hex = "2637442b6f469d664670e334ebffd69981efaac79d52e7f4cde3805ea2f41a11",
        .commitment_hex = "478846a437460da1fbc83f18b44f1d6750ac8e1167572e2b"
                          "0a95e12b93591a838997aff148c724bdafa0201fa9946c80",
        .opening_point_hex = "c77dbc2566893a64745bd455ebe2f05464739d6e6c9e32dfed2d7703a7b79405",
        .opening_value_hex = "6c5c90221dcfc4f877aac18ca009ac527c7ff6da2617c55de2e833531c7d4007",
        .proof_hex = "6987c97125000b1366822e1ca6f289dc840022522c70b71c"
                     "e7f647bbe571298c5409cc324944a8efc545e188c70cbc0000",
    },
    {
        .name = "degree 31",
        .epoch = 7U,
        .degree = 31,
        .nonce = UINT64_C(72623859790382856),
        .target = 3,
        .address = "aleo1gfqfm840wn0krcvmcpnaw5452ge3zeshj0lfu2ys59nljvwaa5xqegqy7l",
        .address_hex = "42409d9eaf74df61e19bc067d752b4523311661793fe9e2890a167f931dded0c",
        .challenge_hex = "07000000b5c819f98dc24fbb270d5faf600d8cf85cf9f484"
                         "5c488d1fb36a85ba4c76d60d1f000000",
        .epoch_coefficient_0_hex = "b2aaa905e49eacd95b271ecab5667bd398a467eae6083f8a10bd0104d2e9ba0f",
        .attempt_coefficient_0_hex = "c404b4cd1309195aa907e005b0422a5e2f6706c8a3d72abb92224171aa312704",
        .attempt_coefficient_last_hex = "da88e527974c9a6017be16775ce24fb7f0bdfe55bc20939e8d74e521e53e260e",
        .commitment_hex = "406c684de06334357049ad16bf1f607168b69a690986d384"
                          "0ff13f3577ddc1e350d4e41fde4713065e9316a903beda80",
        .opening_point_hex = "4e865ff0fd44504b0cf1c2b6f11122abb7d72b38332d7f5ac0acfb334c1a8c00",
        .opening_value_hex = "73106754e3fa917cb1a85a497114c6a8159493c8acc80f79420800a29a712b02",
        .proof_hex = "48580e9f502378fcc8127269de97ab0d2ac03941c16de1e5"
                     "07919f3fdf2bf582371995ad9c511021d94ebf04ddef728000",
    },
};

/* A commitment in Testnet3 block 528282, and the target recorded for it. */
#define ZK_ALEO_ON_CHAIN_COMMITMENT_HEX \
    "cef190fd775a1303fdf3dbe60915af44c1b3cc52988a4586b26f88c5bcd942bd4f4e8ed5a29866acf426cb1af2c48e01"
#define ZK_ALEO_ON_CHAIN_TARGET 130431080
