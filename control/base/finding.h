/* The level of one of doctor's findings, and its remedy, as two arguments. */
#ifndef COS_BASE_FINDING_H
#define COS_BASE_FINDING_H

#define OK "ok", NULL
#define WARNING(fix) "warning", fix
#define PROBLEM(fix) "problem", fix

#endif
