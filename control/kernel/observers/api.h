/* The methods of GadgetApi through which a person gets verified. Every role has them. */
#ifndef COS_KERNEL_OBSERVERS_API_H
#define COS_KERNEL_OBSERVERS_API_H

#include "kernel/bindings/api.h"

handler_fn api_get_verification, api_choose_account;

#endif
