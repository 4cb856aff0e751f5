#include "pool/server/dispatch/service.h"

#include "core/sys/clock.h"

void zk_service_init(zk_service *service)
{
    *service = (zk_service){0};
    pthread_mutex_init(&service->lock, NULL);
    zk_cond_init(&service->changed);
}

zk_status zk_service_start(zk_service *service, const char *name, void *(*run)(void *), void *argument,
                           zk_error *err)
{
    zk_status status = zk_thread_start(&service->threads[service->count], name, run, argument, err);
    service->count += status == ZK_OK;
    return status;
}

bool zk_service_rest(zk_service *service, double seconds)
{
    double end = zk_now() + seconds;
    while (!service->is_closing && zk_cond_wait_until(&service->changed, &service->lock, end)) continue;
    return !service->is_closing;
}

void zk_service_stop(zk_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->is_closing = true;
    pthread_cond_broadcast(&service->changed);
    pthread_mutex_unlock(&service->lock);
    while (service->count > 0) pthread_join(service->threads[--service->count], NULL);
}

void zk_service_destroy(zk_service *service)
{
    pthread_cond_destroy(&service->changed);
    pthread_mutex_destroy(&service->lock);
}
