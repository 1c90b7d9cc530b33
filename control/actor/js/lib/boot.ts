// Runs once, before the fork: every actor starts with these loaded, and shares their pages.
import "lib:globals";
import "lib:gadget";
import "lib:snippet";
