/* What may not reach a terminal as it is. */
#pragma once

#include <stdbool.h>
#include <unictype.h>

/* Controls, characters that change the direction of text, and Unicode's own line ends. */
static inline bool character_steers_display(ucs4_t character)
{
    return uc_is_property_iso_control(character) || uc_is_property_bidi_control(character) ||
           uc_is_property_line_separator(character) ||
           uc_is_property_paragraph_separator(character);
}
