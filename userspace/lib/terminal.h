/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal on standard output. It needs no more than a VT100 has. */
#ifndef PMET_TERMINAL_H
#define PMET_TERMINAL_H

#include "lib/util.h"

/* Above any byte. */
enum { KEY_NONE = 256, KEY_UP, KEY_DOWN, KEY_RIGHT, KEY_LEFT, KEY_PAGE_UP, KEY_PAGE_DOWN };

/* Settles on ASCII unless the locale and the terminal can both show more. */
void terminal_init(void);
void terminal_use_ascii(void);
bool terminal_is_ascii(void);

/* Both are 0 if the output is no terminal. */
void terminal_size(int *columns, int *rows);

/* Takes over the screen and the keyboard, until the process ends in any way. */
void terminal_enter(void);
/*
 * Waits for a key, a new size, POLLPRI on @fd (unless it is -1) or the timeout.
 * Returns the key or KEY_NONE, and sets @redraw if the screen needs it.
 */
int terminal_wait(int fd, int timeout_ms, bool *redraw);

/* Prints @text from column @indent on, breaking lines at blanks to fit the terminal. */
void put_wrapped(const char *text, int indent);

#endif
