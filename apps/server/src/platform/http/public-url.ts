import type { Server } from 'node:http';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Settings } from '../settings.js';
import { listeningUrl } from './listening-url.js';

/** Where people and other systems reach this installation. It is also the issuer of identity tokens. */
@Injectable()
export class PublicUrl {
  constructor(
    private readonly settings: Settings,
    private readonly http: HttpAdapterHost,
  ) {}

  get root(): string {
    return this.settings.publicUrl ?? listeningUrl(this.http.httpAdapter.getHttpServer() as Server);
  }

  /** Its page in the console. */
  ofRun(id: string): string {
    return `${this.root}/runs/${id}`;
  }
}
