/* What a person is to a gadget. */
#ifndef COS_KERNEL_CORE_ROLE_H
#define COS_KERNEL_CORE_ROLE_H

/* Each includes those before it. */
enum role { ROLE_NONE, ROLE_USE, ROLE_BUILD, ROLE_OWNER };

#endif
