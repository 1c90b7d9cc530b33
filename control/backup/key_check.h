/* Finding the accounts whose credentials this node's keys do not decrypt. It only reads. */
#ifndef COS_BACKUP_KEY_CHECK_H
#define COS_BACKUP_KEY_CHECK_H

#include "data/fault.h"

/*
 * Gives one of doctor's findings, {check, level, message, fix?}, with how many are `unreadable`;
 * never a fault. It reads one user's accounts at a time, and stops after some seconds.
 */
void key_check(value_cb *done, void *arg);

#endif
