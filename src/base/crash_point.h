/*
 * Named places between the steps of a write, at which a test can have the process killed. Only a
 * build with -Dcrash_points=true has them.
 *
 * A test arms one by creating the file NAME in the folder that CRASH_POINTS names. The process
 * removes the file as it dies, so a point fires once, and the test can tell that it did. With
 * NAME.stop, the process freezes there instead.
 */
#pragma once

#ifdef WITH_CRASH_POINTS
void crash_point(const char *name);
#else
#define crash_point(name) ((void)0)
#endif
