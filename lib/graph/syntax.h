/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The text form of a graph.
 *
 *     graph   = [stage {"!" stage}]
 *     stage   = NAME {NAME "=" value}
 *     value   = {quoted} [bare]
 *
 * Quotes are single or double, and nothing is an escape within them. A quote that does not begin a
 * value or follow another is an ordinary character, so that ir=bob's.wav needs none.
 */
#ifndef FFL_GRAPH_SYNTAX_H
#define FFL_GRAPH_SYNTAX_H

#define FFL_BLANKS " \t\r\n"
#define FFL_ENDS_VALUE FFL_BLANKS "!"

#endif
