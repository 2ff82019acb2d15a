#include "plugins-nextgen/host/intercept/intercept.h"

const rr_hooks rr_host_hooks = {
    .look_up = rr_host_look_up,
    .attach = rr_host_attach,
    .prepare = rr_host_prepare,
    .unregistered = rr_host_forget_closed_images,
    .locked = rr_host_locked,
};
