// Runs once, before the fork: every actor starts with these loaded, and shares their pages.
import "native:rpc"; // first, since it defines Symbol.dispose
import "lib:globals";
import "lib:gadget";
import "lib:wire";
