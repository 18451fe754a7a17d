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
