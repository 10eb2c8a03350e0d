#pragma once

enum {
    OUTBOX_NOTE = 1000,
    CHANGE_NOTE = 1000,
};
