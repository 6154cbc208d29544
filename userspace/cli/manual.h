/* The manual page and the shells' completions, from the same rows as the help. */
#pragma once

void manual_print_page(void);
void manual_print_bash(void);
void manual_print_zsh(void);
