/* The actor that reads or writes one .gadget archive: control/archive, with no storage and no log.
 */
#ifndef COS_COSD_ACTORS_DECODER_H
#define COS_COSD_ACTORS_DECODER_H

#include "cosd/actors/actor.h"
#include "rpc/cap.h"

/* Sets `main` to a reference to its Gadget. Returns NULL, having filled in `fault`, on failure. */
struct actor *decoder_start(const char *user, struct cap **main, struct fault *fault);

#endif
