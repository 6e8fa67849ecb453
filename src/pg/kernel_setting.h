/*
 * kernel_setting.h
 *		The structmatch.kernel setting.
 */
#ifndef SM_KERNEL_SETTING_H
#define SM_KERNEL_SETTING_H

extern void sm_define_kernel_setting(void);

#endif
