// TORCS's own renderer, drawing into an off-screen context.
#pragma once

#include <cstdint>

#include "race/camera.hpp"
#include "torcs/server/abi.hpp"
#include "torcs/server/culling.hpp"

namespace pyulerl::torcs {

class Camera {
 public:
  Camera(Track* track, Situation* situation) : situation_(situation) {
    open_context();
    symbol<void()>("_Z15checkGLFeaturesv")();  // without it the texture size limit is 0, and loading hangs
    symbol<void()>("_Z7ssgInitv", open_library("libplibssg.so.1"))();
    ModuleInfo* modules = nullptr;
    char path[] = "modules/graphic/ssggraph.so";
    if (symbol<int(unsigned, char*, ModuleInfo**)>("_Z9GfModLoadjPcPP7ModList")(0, path, &modules) != 0)
      fail("cannot load", path);
    modules->init(modules->index, &graphics_);
    graphics_.init_track(track);
    // The screen only collects key bindings.
    graphics_.init_view(0, 0, kFrameSize, kFrameSize, 0,
                        symbol<void*(void*, void*)>("_Z14GfuiHookCreatePvPFvS_E")(nullptr, nullptr));
    graphics_.init_cars(situation);
    look();  // compiles the shaders before any client waits
  }

  // RGBA, bottom row first.
  const uint8_t* look() {
    constexpr unsigned kRgba = 0x1908, kUnsignedByte = 0x1401;
    culling = shortcuts_;
    graphics_.refresh(situation_);
    culling = false;
    read_pixels_(0, 0, kFrameSize, kFrameSize, kRgba, kUnsignedByte, pixels_);
    return pixels_;
  }

 private:
  static void open_context() {
    enum : int {
      kAlpha = 0x3021,
      kBlue,
      kGreen,
      kRed,
      kDepth,
      kSurfaceType = 0x3033,
      kNone = 0x3038,
      kRenderable = 0x3040,
      kHeight = 0x3056,
      kWidth,
      kDesktopGl = 0x30A2,
      kSurfaceless = 0x31DD,
      kPbufferBit = 1,
      kDesktopGlBit = 8,
    };
    void* egl = open_library("libEGL.so.1");
    void* display =
        symbol<void*(int, void*, void*)>("eglGetPlatformDisplay", egl)(kSurfaceless, nullptr, nullptr);
    const int wanted[] = {
        kSurfaceType, kPbufferBit, kRenderable, kDesktopGlBit, kRed, 8, kGreen, 8, kBlue, 8, kAlpha, 8,
        kDepth,       24,          kNone};
    const int size[] = {kWidth, kFrameSize, kHeight, kFrameSize, kNone};
    void* config = nullptr;
    int configs = 0;
    if (!display || !symbol<int(void*, int*, int*)>("eglInitialize", egl)(display, nullptr, nullptr) ||
        !symbol<int(void*, const int*, void**, int, int*)>("eglChooseConfig", egl)(display, wanted, &config,
                                                                                   1, &configs) ||
        configs == 0 || !symbol<int(int)>("eglBindAPI", egl)(kDesktopGl)) {
      fail("EGL has no off-screen display; install libegl-mesa0 and libgl1-mesa-dri");
    }
    void* surface =
        symbol<void*(void*, void*, const int*)>("eglCreatePbufferSurface", egl)(display, config, size);
    void* context = symbol<void*(void*, void*, void*, const int*)>("eglCreateContext", egl)(display, config,
                                                                                            nullptr, nullptr);
    if (!context ||
        !symbol<int(void*, void*, void*, void*)>("eglMakeCurrent", egl)(display, surface, surface, context)) {
      fail("EGL cannot make an OpenGL context; install libegl-mesa0 and libgl1-mesa-dri");
    }
  }

  using ReadPixels = void(int x, int y, int width, int height, unsigned format, unsigned type, void* pixels);
  ReadPixels* const read_pixels_ = symbol<ReadPixels>("glReadPixels", open_library("libGL.so.1"));
  Situation* const situation_;
  const bool shortcuts_ = std::atoi(setting("PYULERL_SHORTCUTS", "1"));
  Graphics graphics_{};
  uint8_t pixels_[4 * kFramePixels];
};

}  // namespace pyulerl::torcs
