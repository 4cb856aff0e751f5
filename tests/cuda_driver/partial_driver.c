/* A libcuda.so.1 with nothing but a version. */
int cuDriverGetVersion(int *version);

int cuDriverGetVersion(int *version)
{
    *version = 99000;
    return 0;
}
