/* The methods of GadgetApi through which a person gets verified. Every role has them. */
#ifndef COS_KERNEL_API_VERIFICATION_H
#define COS_KERNEL_API_VERIFICATION_H

#include "kernel/api/bindings.h"

handler_fn api_get_verification, api_choose_account;

#endif
