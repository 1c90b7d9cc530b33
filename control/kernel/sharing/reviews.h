/*
 * When a user's standing falls, each of their shared gadgets is reviewed, whether or not anyone has
 * it open, so that kernel.access_lost() hears of it. No access check waits for that or needs it.
 */
#ifndef COS_KERNEL_SHARING_REVIEWS_H
#define COS_KERNEL_SHARING_REVIEWS_H

/*
 * Does the reviews that are due (store/users/standings.h), and from then on each as it comes due.
 */
void reviews_wake(void);

#endif
