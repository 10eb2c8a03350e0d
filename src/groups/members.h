/* Joining and leaving a group, and what its moderators do to its members. */
#pragma once

#include "http/request.h"

/* The variant is the enum role that is wanted unless the body names one. */
handler_fn set_member;
