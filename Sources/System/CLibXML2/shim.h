#pragma once
#include <libxml/xmlversion.h>
/* The system's ICU headers clash with the copy inside Foundation. This hides only the last two fields of
 * xmlCharEncodingHandler, which libxml2 alone allocates. */
#undef LIBXML_ICU_ENABLED

#include <libxml/HTMLparser.h>
#include <libxml/SAX2.h>
#include <libxml/encoding.h>
#include <libxml/entities.h>
#include <libxml/globals.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <libxml/xmlerror.h>
#include <stdbool.h>

/* How many entities are being expanded around the parser's place. No call tells. Before 2.11 libxml2 counts two for
 * each in text, and from 2.13 on it stops at that depth by itself, and keeps the count private. */
static inline int cokit_xml_entity_depth(xmlParserCtxtPtr parser) {
#if LIBXML_VERSION < 21100
    return parser->depth / 2;
#elif LIBXML_VERSION < 21300
    return parser->depth;
#else
    (void)parser;
    return 0;
#endif
}

/* From 2.12 on, libxml2 has a limit of its own on expansion. This puts it well past ours. */
static inline void cokit_xml_leave_expansion_to_us(xmlParserCtxtPtr parser) {
#if LIBXML_VERSION >= 21200
    xmlCtxtSetMaxAmplification(parser, 100000);
#else
    (void)parser;
#endif
}

static inline bool cokit_xml_is_expansion_error(int code) {
#if LIBXML_VERSION >= 21300
    if (code == XML_ERR_RESOURCE_LIMIT) return true;
#endif
    return code == XML_ERR_ENTITY_LOOP;
}

static inline void cokit_xml_ignore_message(void *context, const char *format, ...) {
    (void)context;
    (void)format;
}

/* xmlParseChunk, with every error sent to `handler` and nothing printed. Encoding errors come without a parser and
 * reach only the thread's own handlers, so those are swapped for the length of the call. */
static inline int cokit_xml_parse_chunk(xmlParserCtxtPtr parser, const void *bytes, int count, int is_last,
                                        void *context, xmlStructuredErrorFunc handler) {
    xmlStructuredErrorFunc outer_handler = xmlStructuredError;
    void *outer_context = xmlStructuredErrorContext;
    xmlGenericErrorFunc outer_printer = xmlGenericError;
    void *outer_stream = xmlGenericErrorContext;
    xmlSetStructuredErrorFunc(context, handler);
    xmlSetGenericErrorFunc(NULL, cokit_xml_ignore_message);
    int status = xmlParseChunk(parser, (const char *)bytes, count, is_last);
    xmlSetGenericErrorFunc(outer_stream, outer_printer);
    xmlSetStructuredErrorFunc(outer_context, outer_handler);
    return status;
}
