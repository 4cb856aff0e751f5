/* Reads a file of plain YAML: one document, with no anchors, aliases or tags.
 *
 * Any line ends, a byte-order mark and UTF-16 are read as meant, though UTF-16 needs glibc's gconv
 * modules. */
#pragma once

#include <yaml.h>

#include "core/sys/error.h"

#define ZK_YAML_MAX_BYTES (1 << 20)
#define ZK_YAML_MAX_DEPTH 64

/* Gives:  a document for yaml_document_delete. It has no root if the file has no content.
 * Fails:  with the file and the line, and none of the file's text. There is then nothing to delete. */
zk_status zk_yaml_load(yaml_document_t *document, const char *path, zk_error *err);

/* Records a fault as "PATH:LINE: ...", and gives ZK_E_SETTING. */
zk_status zk_yaml_fail(zk_error *err, const char *path, size_t line, const char *format, ...) ZK_PRINTF(4, 5);
